//! Devices that are lost, full, too small or not to be trusted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tensor_core::prelude::*;
use tensor_core::{Error, MemoryUsage, Result, interop};
use tests::{Foreign, on_every_device};

use super::{increment, pick};

fn assert_every_call_tells_of_the_loss(device: &Device, lose: impl FnOnce()) -> Result<()> {
    let (x, mut y) = (
        Tensor::from_slice(device, (2,), &[1, 2])?,
        Tensor::zeros(device, (2,))?,
    );
    let (mut empty, other_empty) = (Tensor::zeros(device, (0,))?, Tensor::zeros(device, (0,))?);
    increment::launch(&x, &mut y)?;
    lose();
    let outcomes = [
        increment::launch(&x, &mut y),
        pick::launch(&x, 0, &mut y),
        increment::launch(&other_empty, &mut empty),
        y.to_vec().map(drop),
        pollster::block_on(x.to_vec_async()).map(drop),
        empty.to_vec().map(drop),
        empty.write(&[]),
        y.write(&[3, 4]),
        Tensor::<f32, _>::zeros(device, (2,)).map(drop),
        ops::add(&x, &x).map(drop),
        interop::lend(&x).map(drop),
        device.flush(),
        device.sync(),
        device.check(),
        device.trim_memory(),
        device.profile(|| Ok(())).map(drop),
    ];
    for (place, outcome) in outcomes.into_iter().enumerate() {
        assert!(
            matches!(outcome, Err(Error::DeviceLost { .. })),
            "call {place} gave {outcome:?}"
        );
    }
    Ok(())
}

#[test]
fn after_a_loss_every_call_says_so() -> Result<()> {
    let Some(device) = tests::wgpu_device() else {
        return Ok(());
    };
    let (raw, _) = interop::handles(&device)?;
    assert_every_call_tells_of_the_loss(&device, || raw.destroy())
}

#[test]
fn the_loss_of_a_users_device_reaches_both_of_us() -> Result<()> {
    let Some(Foreign {
        adapter,
        raw,
        queue,
        ..
    }) = Foreign::open()
    else {
        return Ok(());
    };
    let was_told = Arc::new(AtomicBool::new(false));
    let tell = was_told.clone();
    raw.set_device_lost_callback(move |_, _| tell.store(true, Relaxed));
    assert_every_call_tells_of_the_loss(&interop::device(&adapter, &raw, &queue)?, || {
        raw.destroy()
    })?;
    raw.poll(interop::wgpu::PollType::wait_indefinitely())
        .unwrap();
    assert!(was_told.load(Relaxed));
    Ok(())
}

#[test]
fn a_failed_submission_is_never_read_as_a_result() -> Result<()> {
    let Some(foreign) = Foreign::open() else {
        return Ok(());
    };
    let buffer = foreign.buffer(&[0; 16]);
    let (x, mut y) = (
        interop::wrap(&foreign.device, (4,), &buffer)?,
        Tensor::zeros(&foreign.device, (4,))?,
    );
    increment::launch(&x, &mut y)?;
    buffer.destroy();
    for _ in 0..2 {
        let error = y.to_vec().unwrap_err();
        assert!(
            matches!(&error, Error::DeviceLost { cause, .. } if cause.contains("destroyed")),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn a_tensor_over_the_limit_is_refused_before_anything_is_allocated() -> Result<()> {
    let Some(device) = tests::open_gpu(Device::builder().portable(true)) else {
        return Ok(());
    };
    let error = Tensor::<u8, _>::zeros(&device, ((128 << 20) + 1,)).unwrap_err();
    assert!(
        matches!(
            error,
            Error::OverLimit {
                needed: 134_217_729,
                allowed: 134_217_728,
                ..
            }
        ),
        "{error}"
    );
    assert!(matches!(
        device.memory_usage(),
        MemoryUsage {
            in_use: 0,
            pooled: 0,
            ..
        }
    ));
    Ok(())
}

#[test]
fn a_transfer_of_several_chunks_arrives_whole() -> Result<()> {
    let Some(device) = tests::shared_gpu() else {
        return Ok(());
    };
    // A period that divides no chunk shows one that lands in the wrong place.
    let mut bytes = Vec::from_iter(0..251u8).repeat(280_000);
    bytes.truncate(70_000_003);
    assert!(Tensor::from_slice(device, (bytes.len(),), &bytes)?.to_vec()? == bytes);
    Ok(())
}

#[test]
fn faults_are_told_apart_after_more_launches_than_there_are_slots() {
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (2,), &[5, 6])?;
        let [mut early, mut fine, mut late] =
            [(); 3].map(|()| Tensor::zeros(device, (1,)).unwrap());
        pick::launch(&x, 7, &mut early)?;
        (0..9000).try_for_each(|_| pick::launch(&x, 1, &mut fine))?;
        pick::launch(&x, 8, &mut late)?;
        assert!(matches!(
            early.to_vec(),
            Err(Error::OutOfRange { index: 7, .. })
        ));
        assert!(matches!(
            late.to_vec(),
            Err(Error::OutOfRange { index: 8, .. })
        ));
        assert_eq!(fine.to_vec()?, [6]);
        Ok(())
    });
}

/// Fills the device with tensors of `bytes`, and then with larger ones.
fn assert_survives_running_out(device: &Device, bytes: usize) -> Result<()> {
    let (x, mut y) = (
        Tensor::from_slice(device, (2,), &[1, 2])?,
        Tensor::zeros(device, (2,))?,
    );
    increment::launch(&x, &mut y)?;
    let mut hoard = Vec::new();
    let mut gather = |count, bytes| {
        hoard.clear();
        let outcome = (0..count).try_for_each(|_| {
            Tensor::<u8, _>::zeros(device, (bytes,)).map(|more| hoard.push(more))
        });
        (outcome, hoard.len())
    };
    let (outcome, count) = gather(1000, bytes);
    assert!(
        matches!(outcome, Err(Error::OutOfMemory { bytes: wanted, .. }) if wanted == bytes as u64),
        "{outcome:?}"
    );
    assert_eq!(y.to_vec()?, [2, 3]);

    // All of the memory passes to the pool, in buffers of the wrong size.
    assert!(count >= 4);
    gather(count / 4, 2 * bytes).0?;
    assert_eq!(device.memory_usage().pooled, 0);
    assert_eq!(ops::add(&x, &y)?.to_vec()?, [3, 5]);
    Ok(())
}

#[test]
fn reaching_the_memory_limit_is_one_error_and_the_device_keeps_working() -> Result<()> {
    let Some(device) = tests::open_gpu(Device::builder().memory_limit(10 << 20)) else {
        return Ok(());
    };
    assert_survives_running_out(&device, 1 << 20)
}

/// wgpu is told to use only a twentieth of the memory. Lavapipe has none of its own to run out of.
#[cfg(target_os = "linux")]
#[test]
fn so_is_running_out_of_a_real_gpus_memory() {
    use interop::wgpu;
    let kind = tests::shared_wgpu_device().map(|device| {
        interop::handles(device)
            .unwrap()
            .0
            .adapter_info()
            .device_type
    });
    if kind != Some(wgpu::DeviceType::DiscreteGpu) {
        return tests::note("there is no discrete GPU, so only `memory_limit` runs out of memory");
    }
    tests::in_own_process(
        "runtime::failures::so_is_running_out_of_a_real_gpus_memory",
        ":",
        || {
            let mut instance = wgpu::InstanceDescriptor::new_without_display_handle();
            instance.memory_budget_thresholds.for_resource_creation = Some(5);
            let Foreign { device, .. } =
                Foreign::open_with(Some(&wgpu::Instance::new(instance)), |_| {}).unwrap();
            Ok(assert_survives_running_out(&device, 16 << 20)?)
        },
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_driver_that_cuts_loops_short_is_passed_over() {
    const DRIVER: &str = "TENSOR_CORE_TEST_SHORT_LOOP_DRIVER";
    if std::env::var_os(DRIVER).is_none() {
        return tests::note(&format!(
            "{DRIVER} names no old lavapipe, so the loop probe is left out"
        ));
    }
    let setup = format!(
        "export VK_DRIVER_FILES=\"${DRIVER}\" CUDA_VISIBLE_DEVICES=; unset TENSOR_CORE_DEVICE"
    );
    tests::in_own_process(
        "runtime::failures::a_driver_that_cuts_loops_short_is_passed_over",
        &setup,
        || {
            let error = Device::gpu().unwrap_err();
            assert!(
                matches!(&error, Error::NoGpu { cause, .. } if cause.contains("cuts long loops short")),
                "{error}"
            );
            assert!(Device::auto()?.is_cpu());
            Ok(())
        },
    );
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_driver_auto_falls_back_unless_a_gpu_is_demanded() {
    let name = "runtime::failures::without_a_driver_auto_falls_back_unless_a_gpu_is_demanded";
    for choice in ["auto", "gpu", "cuda"] {
        tests::in_own_process(
            name,
            &format!(
                "export VK_DRIVER_FILES=/dev/null CUDA_VISIBLE_DEVICES= TENSOR_CORE_DEVICE={choice}"
            ),
            || {
                let (device, warnings) = tests::with_warnings(Device::auto);
                match std::env::var("TENSOR_CORE_DEVICE")?.as_str() {
                    "auto" => {
                        assert!(device?.is_cpu());
                        let expected = [Device::cuda(), Device::gpu()]
                            .map(|opened| opened.unwrap_err().to_string());
                        let says_why = |warning: &String| {
                            expected.iter().all(|reason| warning.contains(reason))
                        };
                        assert!(
                            matches!(&warnings[..], [only] if says_why(only)),
                            "{warnings:?}"
                        );
                    }
                    "cuda" => assert!(matches!(device, Err(Error::NoCuda { .. }))),
                    _ => assert!(matches!(device, Err(Error::NoGpu { .. }))),
                }
                Ok(())
            },
        );
    }
}

/// Mesa can be told to lose a device that keeps the host waiting for a millisecond. The work runs on
/// all the same, so the test's process frees nothing, and how it ends is of no account.
#[test]
fn a_loss_while_waiting_needs_no_unwinding() {
    use interop::wgpu;
    const TIMEOUT: &str = "MESA_VK_MAX_TIMEOUT";
    if std::env::var_os(TIMEOUT).is_some() {
        std::panic::set_hook(Box::new(|_| std::process::abort()));
        let instance = wgpu::Instance::default();
        let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::VULKAN));
        let is_lavapipe = |adapter: &&wgpu::Adapter| adapter.get_info().name.contains("llvmpipe");
        let adapter = adapters.iter().find(is_lavapipe).unwrap();
        let (raw, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        let outcome = interop::device(adapter, &raw, &queue).and_then(|device| {
            let x = Tensor::<f32, _>::zeros(&device, (1024, 1024))?;
            ops::matmul(&x, &x)?.to_vec()
        });
        tests::note(&outcome.unwrap_err().to_string());
        std::process::exit(0);
    }
    if !tests::shared_wgpu_device().is_some_and(|device| device.name().contains("llvmpipe")) {
        return tests::note("only lavapipe can be made to fail during a wait");
    }
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .arg("a_loss_while_waiting_needs_no_unwinding")
        .env(TIMEOUT, "1")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(report.contains("the device was lost"), "{output:?}");
}
