//! What is particular to the native device: its threads, its instructions, and when it is chosen.

use tensor_core::prelude::*;
use tensor_core::{DeviceChoice, Error, Result};

/// Small integers, so that every order of summing gives the same result.
fn small(row: usize, column: usize) -> f32 {
    ((row * 7 + column * column) % 9) as f32 - 4.0
}

/// Takes in every shape of tile, transposed factors, rows that are used as they are read, and
/// sixteen neighbours that move as one.
fn check_products(device: &Device) -> Result<()> {
    for (m, k, n) in [(1, 77, 35), (4, 16, 1), (23, 45, 115), (140, 70, 200)] {
        let a = Tensor::from_fn(device, (m, k), |(row, step)| small(row, step))?;
        let b = Tensor::from_fn(device, (n, k), |(column, step)| small(step, column))?;
        let sum = |at: usize| (0..k).map(move |step| small(at / n, step) * small(step, at % n));
        let expected = Vec::from_iter((0..m * n).map(|at| sum(at).sum::<f32>()));
        let turned = b.transpose::<0, 1>();
        for product in [
            ops::matmul(&a, &turned)?,
            ops::matmul(&a, &turned.contiguous()?)?,
            ops::project(&a, &b.cast::<bf16>()?)?,
            ops::project(&a, &b.cast::<f16>()?)?,
        ] {
            assert_eq!(product.to_vec()?, expected, "{m} x {k} x {n} on {device}");
        }
    }
    Ok(())
}

#[test]
fn any_number_of_threads_gives_the_same_results() -> Result<()> {
    for threads in [1, 2, 7] {
        let device = Device::builder().native_threads(threads).native()?;
        assert!(device.name().contains(&format!("({threads} thread")));
        check_products(&device)?;
    }
    Ok(())
}

#[test]
fn older_instructions_give_the_same_results() {
    let mut sets = vec![("baseline", "baseline")];
    #[cfg(target_arch = "x86_64")]
    sets.extend(is_x86_feature_detected!("avx2").then_some(("avx2", "256 bits")));
    for (set, _) in &sets {
        tests::in_own_process(
            "runtime::native::older_instructions_give_the_same_results",
            &format!("export TENSOR_CORE_NATIVE_ARCH={set}"),
            || {
                let asked = std::env::var("TENSOR_CORE_NATIVE_ARCH")?;
                let named = sets.iter().find(|set| set.0 == asked).ok_or("no set")?.1;
                let device = Device::native()?;
                assert!(device.name().contains(named), "{device}");
                Ok(check_products(&device)?)
            },
        );
    }
}

#[test]
fn instructions_that_there_are_not_are_refused() {
    tests::in_own_process(
        "runtime::native::instructions_that_there_are_not_are_refused",
        "export TENSOR_CORE_NATIVE_ARCH=mmx TENSOR_CORE_DEVICE=native",
        || {
            let error = Device::auto().unwrap_err().to_string();
            assert!(error.starts_with("TENSOR_CORE_NATIVE_ARCH is set to `mmx`"));
            Ok(())
        },
    );
}

#[cfg(target_os = "linux")]
#[test]
fn auto_prefers_it_to_a_driver_that_runs_on_the_cpu() {
    let Some(gpu) = tests::shared_wgpu_device().filter(|gpu| gpu.name().contains("llvmpipe"))
    else {
        return tests::note("`auto` is not tried beside lavapipe, which is not in use");
    };
    tests::in_own_process(
        "runtime::native::auto_prefers_it_to_a_driver_that_runs_on_the_cpu",
        "export TENSOR_CORE_DEVICE=auto CUDA_VISIBLE_DEVICES=",
        || {
            let (device, warnings) = tests::with_warnings(Device::auto);
            assert_eq!(device?.name(), Device::open(DeviceChoice::Native)?.name());
            assert!(warnings.concat().contains("is only a program on the CPU"));
            assert_eq!(Device::gpu()?.name(), gpu.name());
            Ok(())
        },
    );
}

#[kernel]
fn tally<N, B>(#[each] bins: &Tensor<u32, (N,)>, #[scatter] counts: &mut Tensor<u32, (B,)>) {
    counts.fetch_add(bins.read(), 1);
}

#[test]
fn threads_lose_no_atomic_and_agree_on_the_first_fault() -> Result<()> {
    let device = Device::builder().native_threads(4).native()?;
    let bins = Tensor::from_fn(&device, (300_000,), |(at,)| at as u32 % 3)?;
    let mut counts = Tensor::zeros(&device, (3,))?;
    tally::launch(&bins, &mut counts)?;
    assert_eq!(counts.to_vec()?, [100_000; 3]);

    let rising = Tensor::from_fn(&device, (300_000,), |(at,)| at as u32 / 1000)?;
    let mut counts = Tensor::zeros(&device, (100,))?;
    tally::launch(&rising, &mut counts)?;
    let fault = counts.to_vec().unwrap_err();
    assert!(
        matches!(fault, Error::OutOfRange { index: 100, location, .. } if location.file == file!()),
        "{fault}"
    );
    Ok(())
}

#[test]
fn a_memory_limit_holds_and_does_no_harm() -> Result<()> {
    let device = Device::builder().memory_limit(1 << 20).native()?;
    let refused = Tensor::<f32, _>::ones(&device, (1 << 19,));
    assert!(matches!(refused, Err(Error::OutOfMemory { .. })));
    assert_eq!(Tensor::<f32, _>::ones(&device, (2,))?.to_vec()?, [1.0; 2]);
    assert_eq!(device.memory_usage().in_use, 0);
    Ok(())
}
