//! What is particular to CUDA: a user's own context and memory, huge tensors, failures, and warps
//! whose lanes run apart.

use std::error::Error as StdError;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaStream, DevicePtr, result};
use tensor_core::interop::cuda::{self, Handles};
use tensor_core::prelude::*;
use tensor_core::{Error, Result, interop};
use tests::{Random, cuda_device};

use super::{increment, pick};

type Outcome = std::result::Result<(), Box<dyn StdError>>;

/// A user's stream, and a device on it. A test drops its tensors and the device first.
fn on_a_users_stream(test: impl FnOnce(&Arc<CudaStream>, &Device) -> Outcome) -> Outcome {
    if cuda_device().is_none() {
        return Ok(());
    }
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let handles = Handles {
        context: context.cu_ctx().cast(),
        stream: stream.cu_stream().cast(),
    };
    // SAFETY: the stream and its context outlive the device.
    let device = unsafe { cuda::device(handles) }?;
    assert_eq!(cuda::handles(&device)?, handles);
    test(&stream, &device)
}

#[test]
fn launches_keep_their_place_among_a_users_copies() -> Outcome {
    on_a_users_stream(|stream, device| {
        let len = 1 << 20;
        let mut input = stream.alloc_zeros::<u32>(len)?;
        let output = stream.alloc_zeros::<u32>(len + 1)?;
        let [from, to] = [&input, &output].map(|buffer| buffer.device_ptr(stream).0);
        // SAFETY: the buffers outlive the tensors, and all work is on one stream.
        let (x, mut y) = unsafe {
            (
                cuda::wrap(device, (len,), from)?,
                cuda::wrap(device, (len,), to)?,
            )
        };
        for turn in 0..3 {
            stream.memcpy_htod(&vec![turn; len], &mut input)?;
            increment::launch(&x, &mut y)?;
            let found = stream.clone_dtoh(&output)?;
            assert!(found[..len].iter().all(|&found| found == turn + 1));
            assert_eq!(found[len], 0);
        }
        Ok(())
    })
}

#[test]
fn a_pointer_needs_only_its_elements_alignment() -> Outcome {
    on_a_users_stream(|stream, device| {
        let buffer = stream.clone_htod(&Vec::from_iter((0..70).map(|i| i as u8)))?;
        let start = buffer.device_ptr(stream).0;
        // SAFETY: the buffer outlives the tensor, and all work is on one stream.
        let mut bytes = unsafe { cuda::wrap::<u8, _>(device, (64,), start + 3) }?;
        let wide = bytes.cast::<f32>()?;
        let doubled = ops::add(&wide, &wide)?.cast::<u8>()?;
        bytes.view_mut().copy_from(&doubled)?;
        let expected = (0..70).map(|i| if (3..67).contains(&i) { 2 * i } else { i });
        assert!(stream.clone_dtoh(&buffer)?.into_iter().eq(expected));
        Ok(())
    })
}

#[test]
fn a_bad_pointer_is_refused_with_its_cause() -> Result<()> {
    let Some(device) = cuda_device() else {
        return Ok(());
    };
    let owner = Tensor::<u32, _>::zeros(&device, (64,))?;
    let start = cuda::lend(&owner)?;
    // SAFETY: each is refused, or lies in `owner`.
    let wrap = |device, len, pointer| unsafe { cuda::wrap::<u32, _>(device, (len,), pointer) };
    let cpu = Device::cpu();
    for (refused, cause) in [
        (wrap(&device, 4, 0), "knows of no memory"),
        (wrap(&device, 4, start + 2), "not a multiple"),
        (wrap(&device, 1 << 30, start), "holds the tensor"),
        (wrap(&device, 4, start + 16), "overlaps"),
        (wrap(&cpu, 4, start), "not a CUDA device"),
    ] {
        let message = refused.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(
        interop::lend(&owner)
            .unwrap_err()
            .to_string()
            .contains("no wgpu")
    );
    assert!(wrap(&device, 0, 0)?.is_empty());
    let aliased = increment::launch(&owner, &mut wrap(&device, 64, start)?);
    assert!(matches!(aliased, Err(Error::Aliased { .. })));
    assert_eq!(owner.to_vec()?, [0; 64]);
    Ok(())
}

#[test]
fn lent_memory_keeps_its_poison_and_is_reused_after_its_last_tensor() -> Result<()> {
    let Some(device) = cuda_device() else {
        return Ok(());
    };
    let x = Tensor::from_slice(&device, (2,), &[5, 6])?;
    let mut owner = Tensor::zeros(&device, (1,))?;
    let start = cuda::lend(&owner)?;
    // SAFETY: the memory is a tensor's, which a wrapper keeps alive.
    let wrapper = unsafe { cuda::wrap::<u32, _>(&device, (1,), start) }?;
    pick::launch(&x, 9, &mut owner)?;
    assert!(matches!(cuda::lend(&owner), Err(Error::OutOfRange { .. })));
    drop(owner);
    assert_eq!(device.memory_usage().pooled, 0);
    assert!(matches!(
        wrapper.to_vec(),
        Err(Error::OutOfRange { index: 9, .. })
    ));
    drop(wrapper);
    let next = Tensor::<u32, _>::zeros(&device, (1,))?;
    assert_eq!((cuda::lend(&next)?, next.to_vec()?), (start, vec![0]));
    Ok(())
}

#[test]
fn a_thread_is_left_in_the_context_that_it_was_in() -> Outcome {
    let Some(device) = cuda_device() else {
        return Ok(());
    };
    let x = Tensor::from_slice(&device, (2,), &[1, 2])?;
    assert_eq!(ops::add(&x, &x)?.to_vec()?, [2, 4]);
    assert_eq!(result::ctx::get_current()?, None);
    Ok(())
}

#[kernel]
fn number<M, N>(#[each] x: &mut Tensor<Line<u32, 4>, (M, N)>) {
    let (row, line) = x.index();
    let first = (row as u32 + 1) * 4 * line as u32;
    x.write(Line::from_array([first, 1, 2, row as u32]));
}

/// These share one test, since each takes much of the card.
#[test]
fn a_tensor_may_pass_4_gib_and_a_full_card_is_one_error() -> Result<()> {
    let Some(device) = cuda_device() else {
        return Ok(());
    };
    let len = (1 << 30) + 12;
    let mut hoard = Vec::new();
    let error = loop {
        match Tensor::<u32, _>::zeros(&device, (3, len)) {
            Ok(tensor) => hoard.push(tensor),
            Err(error) => break error,
        }
    };
    assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
    hoard.truncate(1);
    device.trim_memory()?;
    let Some(mut x) = hoard.pop() else {
        tests::note("the card has no room for a tensor of 12 GiB");
        return Ok(());
    };
    number::launch(&mut x)?;
    let lines = len as u64 / 4;
    let sums =
        [0, 1, 2].map(|row| ((row + 1) * 2 * lines * (lines - 1) + lines * (3 + row)) as u32);
    assert_eq!(ops::sum(&x, Axis::<1>)?.to_vec()?, sums);
    let last = x.at::<0>(2)?.slice::<0>(len - 3..)?.to_vec()?;
    assert_eq!(last, [1, 2, 2]);
    Ok(())
}

/// It spoils the context for the whole process.
#[test]
fn a_lost_context_gives_its_cause_at_every_call() {
    if cuda_device().is_none() {
        return;
    }
    let name = "runtime::cuda::a_lost_context_gives_its_cause_at_every_call";
    tests::in_own_process(name, ":", || {
        on_a_users_stream(|stream, device| {
            let x = Tensor::from_slice(device, (2,), &[1, 2])?;
            let mut y = Tensor::zeros(device, (2,))?;
            increment::launch(&x, &mut y)?;
            stream.context().bind_to_thread()?;
            // SAFETY: this breaks the promise of `wrap` on purpose. The card refuses to read there.
            let gone = unsafe {
                let pointer = result::malloc_sync(64 << 20)?;
                let gone = cuda::wrap(device, (2,), pointer)?;
                result::free_sync(pointer)?;
                gone
            };
            increment::launch(&gone, &mut y)?;
            for outcome in [
                y.to_vec().map(drop),
                increment::launch(&x, &mut y),
                y.write(&[3, 4]),
                Tensor::<f32, _>::zeros(device, (2,)).map(drop),
                cuda::lend(&x).map(drop),
                device.flush(),
                device.sync(),
                device.profile(|| Ok(())).map(drop),
            ] {
                let is_told = matches!(&outcome, Err(Error::DeviceLost { cause, .. }) if cause.contains("ILLEGAL_ADDRESS"));
                assert!(is_told, "{outcome:?}");
            }
            Ok(())
        })
    });
}

/// The last warp has 12 lanes.
#[kernel(workgroup = 76)]
fn wander(x: &Tensor<u32, (Fixed<76>,)>, #[tile(76)] y: &mut Tensor<u32, (Fixed<76>,)>) {
    let mine = x[local_id()];
    let mut total = 0;
    'rows: for row in 0..mine % 5 {
        for column in 0..4u32 {
            match (mine >> (row + column)) % 8 {
                0 => continue 'rows,
                1 if column == 2 => break 'rows,
                2 => continue,
                3 => total += subgroup_max(mine as f32) as u32,
                _ => {}
            }
            total += subgroup_inclusive_sum(mine);
        }
        total += subgroup_sum(1);
    }
    y[local_id()] = total + subgroup_sum(mine);
}

/// Runs a warp in lockstep, with a list of the lanes that are at each place.
fn wandered(warp: &[u32]) -> Vec<u32> {
    let mut totals = vec![warp.iter().sum::<u32>(); warp.len()];
    let mut in_rows = Vec::from_iter(0..warp.len());
    for row in 0..4 {
        in_rows.retain(|&lane| row < warp[lane] % 5);
        let mut in_columns = in_rows.clone();
        for column in 0..4 {
            let arm = |lane: usize| (warp[lane] >> (row + column)) % 8;
            let breaks = |lane: usize| arm(lane) == 1 && column == 2;
            in_rows.retain(|&lane| !(in_columns.contains(&lane) && breaks(lane)));
            in_columns.retain(|&lane| arm(lane) != 0 && !breaks(lane));
            let thirds = in_columns.iter().filter(|&&lane| arm(lane) == 3);
            let most = thirds.clone().map(|&lane| warp[lane]).max();
            thirds.for_each(|&lane| totals[lane] += most.unwrap());
            let mut sum = 0;
            for &lane in in_columns.iter().filter(|&&lane| arm(lane) != 2) {
                sum += warp[lane];
                totals[lane] += sum;
            }
        }
        for &lane in &in_columns {
            totals[lane] += in_columns.len() as u32;
        }
    }
    totals
}

/// wgpu doesn't promise that lanes which have parted meet again.
#[test]
fn the_active_lanes_are_those_of_lockstep_after_any_jump() -> Result<()> {
    let mut random = Random::new(5);
    for device in [Device::cpu()].into_iter().chain(cuda_device()) {
        for _ in 0..20 {
            let data = Vec::from_iter((0..76).map(|_| random.below(1000) as u32));
            let mut y = Tensor::zeros(&device, (Fixed,))?;
            wander::launch(&Tensor::from_slice(&device, (Fixed,), &data)?, &mut y)?;
            assert_eq!(
                y.to_vec()?,
                Vec::from_iter(data.chunks(32).flat_map(wandered))
            );
        }
    }
    Ok(())
}
