//! A user's own wgpu device and buffers.

use tensor_core::dynamic::RawProblem;
use tensor_core::interop::{self, wgpu};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::Foreign;

use super::{increment, pick};

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn launches_and_the_users_work_run_in_the_order_given() -> Result<()> {
    let Some(foreign @ Foreign { device, queue, .. }) = &Foreign::open() else {
        return Ok(());
    };
    let input = foreign.buffer(&bytes(&[0; 4]));
    let (x, mut y) = (
        interop::wrap(device, (4,), &input)?,
        Tensor::zeros(device, (4,))?,
    );
    let output = interop::lend(&y)?;
    for frame in 0..5 {
        queue.write_buffer(&input, 0, &bytes(&[frame, 10, 20, 30]));
        increment::launch(&x, &mut y)?;
        device.flush()?;
        assert_eq!(foreign.read(&output)[..16], bytes(&[frame + 1, 11, 21, 31]));
    }
    y.clear();
    device.flush()?;
    assert_eq!(foreign.read(&output)[..16], [0; 16]);
    Ok(())
}

#[test]
fn a_buffer_of_any_length_is_used_to_its_last_element_and_no_further() -> Result<()> {
    let Some(foreign @ Foreign { device, .. }) = &Foreign::open() else {
        return Ok(());
    };
    for (length, spare) in [(1, 0), (7, 0), (6, 1), (5, 9)] {
        let values = Vec::from_iter(1..=length + spare);
        let buffer = foreign.buffer(&bytes(&values));
        let mut x = interop::wrap::<u32, _>(device, (length as usize,), &buffer)?;
        let doubled = ops::add(&x, &x)?;
        increment::launch(&doubled, &mut x)?;
        device.flush()?;
        let expected: Vec<_> = values
            .iter()
            .map(|&value| {
                if value <= length {
                    2 * value + 1
                } else {
                    value
                }
            })
            .collect();
        assert_eq!(foreign.read(&buffer), bytes(&expected));
    }
    // Matrix products read whole lines wherever they can.
    let matrix = foreign.buffer(
        [1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0]
            .map(f32::to_le_bytes)
            .as_flattened(),
    );
    let (row, column) = (
        interop::wrap::<f32, _>(device, (1, 6), &matrix)?,
        interop::wrap(device, (6, 1), &matrix)?,
    );
    assert_eq!(ops::matmul(&row, &column)?.to_vec()?, [91.0]);
    Ok(())
}

#[test]
fn wrapped_and_lent_buffers_never_enter_the_pool() -> Result<()> {
    let Some(foreign @ Foreign { device, .. }) = &Foreign::open() else {
        return Ok(());
    };
    let wrapped = foreign.buffer(&[7; 256]);
    drop(interop::wrap::<u8, _>(device, (256,), &wrapped)?);
    let lent = interop::lend(&Tensor::from_slice(device, (256,), &[8u8; 256])?)?;
    assert_eq!(
        (device.memory_usage().in_use, device.memory_usage().pooled),
        (0, 0)
    );
    let _others = [(); 2].map(|()| Tensor::from_slice(device, (256,), &[9u8; 256]));
    device.sync()?;
    assert_eq!(
        (foreign.read(&wrapped), foreign.read(&lent)),
        (vec![7; 256], vec![8; 256])
    );
    Ok(())
}

#[test]
fn a_lent_buffer_shows_nothing_of_an_earlier_tensor() -> Result<()> {
    let Some(foreign @ Foreign { device, .. }) = &Foreign::open() else {
        return Ok(());
    };
    let twos = Tensor::from_slice(device, (5,), &[2u32; 5])?;
    for (is_computed, start) in [(true, [2; 5]), (false, [0; 5])] {
        drop(Tensor::from_slice(device, (256,), &[0xffu8; 256])?);
        let tensor = if is_computed {
            twos.cast::<u8>()?
        } else {
            Tensor::zeros(device, (5,))?
        };
        assert_eq!(
            foreign.read(&interop::lend(&tensor)?),
            [&start[..], &[0; 251]].concat()
        );
    }
    Ok(())
}

#[test]
fn tensors_over_one_buffer_are_one_piece_of_memory() -> Result<()> {
    let Some(Foreign { device, .. }) = &Foreign::open() else {
        return Ok(());
    };
    let mut x = Tensor::from_slice(device, (2,), &[1, 2])?;
    let twin = interop::wrap(device, (2,), &interop::lend(&x)?)?;
    assert!(matches!(
        increment::launch(&twin, &mut x),
        Err(Error::Aliased {
            written: "y",
            other: "x",
            ..
        })
    ));
    assert_eq!(ops::add(&x, &twin)?.to_vec()?, [2, 4]);
    pick::launch(&Tensor::zeros(device, (1,))?, 1, &mut x)?;
    assert!(matches!(interop::lend(&x), Err(Error::OutOfRange { .. })));
    drop(x);
    assert!(matches!(twin.to_vec(), Err(Error::OutOfRange { .. })));
    Ok(())
}

#[test]
fn overwriting_the_start_of_a_buffer_leaves_the_rest_poisoned() -> Result<()> {
    let Some(foreign @ Foreign { device, .. }) = &Foreign::open() else {
        return Ok(());
    };
    let (buffer, one) = (
        foreign.buffer(&[0; 16]),
        Tensor::from_slice(device, (1,), &[1])?,
    );
    let (mut whole, mut start) = (
        interop::wrap(device, (4,), &buffer)?,
        interop::wrap(device, (1,), &buffer)?,
    );
    for way in ["write", "clear", "launch"] {
        pick::launch(&one, 1, &mut whole)?;
        match way {
            "write" => start.write(&[5])?,
            "clear" => start.clear(),
            _ => increment::launch(&one, &mut start)?,
        }
        assert!(
            matches!(whole.to_vec(), Err(Error::OutOfRange { .. })),
            "a {way} ended the poison"
        );
    }
    whole.write(&[6, 7, 8, 9])?;
    assert_eq!(start.to_vec()?, [6]);
    Ok(())
}

#[test]
fn a_callback_of_the_users_may_drop_a_tensor() -> Result<()> {
    let Some(Foreign { device, queue, .. }) = Foreign::open() else {
        return Ok(());
    };
    let x = Tensor::from_slice(&device, (2,), &[1, 2])?;
    queue.on_submitted_work_done(move || drop(x));
    let (sender, in_use) = std::sync::mpsc::channel();
    // Trimming waits for the queue, and so runs the callback.
    std::thread::spawn(move || {
        drop(sender.send(device.trim_memory().map(|()| device.memory_usage().in_use)))
    });
    assert_eq!(
        in_use
            .recv_timeout(std::time::Duration::from_secs(30))
            .expect("there is no deadlock")?,
        0
    );
    Ok(())
}

#[test]
fn trimming_gives_back_all_that_a_read_took() -> Result<()> {
    let Some(Foreign { device, raw, .. }) = &Foreign::open() else {
        return Ok(());
    };
    let allocated = || {
        raw.generate_allocator_report()
            .map(|report| report.total_allocated_bytes)
    };
    let Some(before) = allocated() else {
        tests::note("this backend doesn't report its allocations");
        return Ok(());
    };
    Tensor::<u8, _>::zeros(device, (8 << 20,))?.to_vec()?;
    device.trim_memory()?;
    assert!(
        allocated() < Some(before + (1 << 20)),
        "{before} bytes became {:?}",
        allocated()
    );
    Ok(())
}

#[test]
fn a_buffer_that_does_not_fit_is_refused_and_the_device_keeps_working() -> Result<()> {
    let (Some(foreign), Some(stranger)) = (Foreign::open(), Foreign::open()) else {
        return Ok(());
    };
    let device = &foreign.device;
    let refusal =
        |buffer: &wgpu::Buffer| interop::wrap::<u32, _>(device, (4,), buffer).unwrap_err();
    let short = RawProblem::PastEnd {
        needed: 16,
        available: 12,
    };
    assert!(
        matches!(refusal(&foreign.buffer(&[0; 12])), Error::RawParts { problem, .. } if problem == short)
    );
    assert!(matches!(
        refusal(&foreign.buffer(&[])),
        Error::RawParts {
            problem: RawProblem::EmptyBuffer,
            ..
        }
    ));

    let create = |usage, mapped_at_creation| {
        foreign.raw.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 16,
            usage,
            mapped_at_creation,
        })
    };
    let destroyed = foreign.buffer(&[0; 16]);
    destroyed.destroy();
    let cases = [
        (
            create(wgpu::BufferUsages::STORAGE, false),
            "lacks COPY_SRC and COPY_DST",
        ),
        (create(destroyed.usage(), true), "still mapped"),
        (stranger.buffer(&[0; 16]), "doesn't match"),
        (destroyed, "has been destroyed"),
    ];
    for (buffer, words) in cases {
        let error = refusal(&buffer);
        assert!(
            matches!(&error, Error::InvalidArgument { problem, .. } if problem.contains(words)),
            "{error}"
        );
    }
    let mixed = interop::device(&foreign.adapter, &foreign.raw, &stranger.queue);
    assert!(matches!(mixed, Err(Error::InvalidArgument { .. })));
    assert!(matches!(
        interop::wrap::<u8, _>(&Device::cpu(), (4,), &foreign.buffer(&[0; 4])),
        Err(Error::InvalidArgument { .. })
    ));
    assert_eq!(
        interop::wrap::<u32, _>(device, (2,), &foreign.buffer(&bytes(&[3, 4])))?.to_vec()?,
        [3, 4]
    );
    Ok(())
}

#[test]
fn the_cpu_device_has_nothing_to_lend() -> Result<()> {
    let x = Tensor::<f32, _>::zeros(&Device::cpu(), (2,))?;
    assert!(matches!(
        interop::lend(&x),
        Err(Error::InvalidArgument {
            op: "interop::lend",
            ..
        })
    ));
    assert!(matches!(
        interop::handles(x.device()),
        Err(Error::InvalidArgument {
            op: "interop::handles",
            ..
        })
    ));
    Ok(())
}

#[test]
fn a_device_that_was_opened_without_asking_us_runs_the_ops() -> Result<()> {
    let plain = |descriptor: &mut wgpu::DeviceDescriptor| *descriptor = Default::default();
    let Some(Foreign { device, .. }) = &Foreign::open_with(None, plain) else {
        return Ok(());
    };
    assert!(!device.capabilities().matrix_fragments);
    let x = Tensor::from_slice(device, (40, 40), &[f16::ONE; 1600])?;
    assert_eq!(ops::matmul(&x, &x)?.to_vec()?, [f16::from_f32(40.0); 1600]);
    Ok(())
}
