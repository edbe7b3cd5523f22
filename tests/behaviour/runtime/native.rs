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

/// Long rows are read where they lie if they start at a vector, and others in blocks of rows.
#[test]
fn elementwise_ops_take_rows_of_any_length_from_any_start() -> Result<()> {
    let device = Device::builder().native_threads(3).native()?;
    for (m, n, start) in [(1, 9000, 0), (3, 4101, 16), (3, 4101, 5), (45, 70, 1)] {
        let parent = Tensor::from_fn(&device, (m, start + n + 11), |at| small(at.0, at.1))?;
        let x = parent.slice::<1>(start..start + n)?;
        let bias = Tensor::from_fn(&device, (n,), |(column,)| column as f32)?;
        let element = |at: usize| small(at / n, start + at % n);
        let sums = Vec::from_iter((0..m * n).map(|at| element(at) + (at % n) as f32));
        assert_eq!(ops::add(&x, &bias)?.to_vec()?, sums, "{m} x {n}");
        let turned = (0..m * n).map(|at| element(at % m * n + at / m) as i32);
        let found = x.transpose::<0, 1>().cast::<i32>()?.to_vec()?;
        assert_eq!(found, Vec::from_iter(turned), "{m} x {n}");
    }
    Ok(())
}

/// Each turn reads a row while that of the turn before is still needed.
#[kernel]
fn rises<M, N>(x: &Tensor<f32, (M, N)>, #[block(1024)] y: &mut Tensor<f32, (N,)>) {
    let (columns,) = y.spans();
    let mut before = x.load((0, columns));
    let mut total = before * 0.0;
    for row in 1..M {
        let now = x.load((row, columns));
        total += (now - before).max(0.0);
        before = now;
    }
    y.store(total);
}

#[test]
fn a_row_that_is_kept_outlasts_the_next_load() -> Result<()> {
    let device = tests::native();
    for (m, n) in [(5, 2048), (5, 1500)] {
        let x = Tensor::from_fn(&device, (m, n), |(row, column)| small(row, column))?;
        let mut y = Tensor::zeros(&device, (n,))?;
        rises::launch(&x, &mut y)?;
        let rise = |row, column| (small(row, column) - small(row - 1, column)).max(0.0);
        let total = |column| (1..m).map(|row| rise(row, column)).sum::<f32>();
        assert_eq!(y.to_vec()?, Vec::from_iter((0..n).map(total)));
    }
    Ok(())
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
