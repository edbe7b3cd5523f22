//! Profiles, tuning and the buffer pool. Nothing here depends on how long anything takes.

use std::path::Path;

use tensor_core::prelude::*;
use tensor_core::{Error, Result, Tuner, tune};
use tests::on_every_device;

#[kernel(workgroup = WORKGROUP)]
fn increment<N, #[values(32, 64)] const WORKGROUP: usize, const L: usize>(
    #[each] x: &mut Tensor<Line<f32, L>, (N,)>,
) {
    x.write(x.read() + 1.0);
}

#[test]
fn a_profile_counts_its_own_threads_launches() {
    on_every_device(|device| {
        let (mut x, mut y) = (Tensor::zeros(device, (16,))?, Tensor::zeros(device, (4,))?);
        let (inner, outer) = device.profile(|| {
            std::thread::scope(|scope| {
                scope
                    .spawn(|| increment::<32, 1>::launch(&mut y))
                    .join()
                    .unwrap()
            })?;
            (0..1100).try_for_each(|_| increment::<32, 1>::launch(&mut x))?;
            Ok(device.profile(|| ops::softmax(&x, Axis::<0>))?.1)
        })?;
        let mut counts: Vec<_> = outer
            .kernels
            .iter()
            .map(|kernel| (kernel.name, kernel.launches))
            .collect();
        counts.sort_unstable();
        assert_eq!(counts, [("increment", 1100), ("normalise_rows", 1)]);
        assert_eq!(
            (inner.kernels.len(), outer.to_string().lines().count()),
            (1, 3)
        );
        assert!(!outer.total().is_zero());
        assert_eq!(x.to_vec()?, [1100.0; 16]);
        Ok(())
    });
}

/// How many launches a new tuner needs to settle. Each must have run exactly once.
fn launches_to_settle(device: &Device, folder: &Path) -> Result<usize> {
    let tuner = Tuner::with_cache(device, "increment/../odd name", Some(folder.into()));
    let (mut x, mut launches) = (Tensor::zeros(device, (6,))?, 0);
    while !tuner.is_settled([6]) {
        // Lines of 4 don't fit, which leaves four combinations.
        tune!(tuner, [6], W in [32, 64], L in [1, 4, 2] => increment::<W, L>::launch(&mut x))?;
        launches += 1;
    }
    assert_eq!(x.to_vec()?, [launches as f32; 6]);
    Ok(launches)
}

#[test]
fn a_choice_is_kept_for_each_adapter_and_rebuilt_if_damaged() {
    let folder = std::env::temp_dir().join(format!("tensor-core-tuning-{}", std::process::id()));
    on_every_device(|device| {
        assert_eq!(
            [
                launches_to_settle(device, &folder)?,
                launches_to_settle(device, &folder)?
            ],
            [12, 1]
        );
        Ok(())
    });
    let damages: [fn(String) -> String; 3] = [
        |text| text.replacen("tuning 1", "tuning 0", 1),
        |text| text.trim_end().into(),
        |text| format!("{}99\n", text.trim_end()),
    ];
    for damage in damages {
        for file in std::fs::read_dir(&folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            std::fs::write(&file, damage(std::fs::read_to_string(&file).unwrap())).unwrap();
        }
        let settle = || launches_to_settle(&Device::cpu(), &folder).unwrap();
        assert_eq!([settle(), settle()], [12, 1]);
    }
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
fn tuning_fails_if_no_candidate_fits() -> Result<()> {
    let device = Device::cpu();
    let (tuner, mut x) = (
        Tuner::with_cache(&device, "increment", None),
        Tensor::zeros(&device, (3,))?,
    );
    let outcome = tune!(tuner, [3], L in [2, 4] => increment::<32, L>::launch(&mut x));
    assert!(matches!(outcome, Err(Error::LineMisfit { .. })));
    Ok(())
}

#[test]
fn making_and_dropping_tensors_reuses_their_buffers() -> Result<()> {
    let Some(device) = tests::gpu() else {
        return Ok(());
    };
    let round = || {
        (1..300).try_for_each(|size| {
            increment::<64, 1>::launch(&mut Tensor::zeros(&device, (97 * size,))?)
        })
    };
    round()?;
    let usage = device.memory_usage();
    round()?;
    assert_eq!(device.memory_usage(), usage);
    assert!(usage.in_use == 0 && usage.pooled > 0);
    device.trim_memory()?;
    assert_eq!(device.memory_usage().pooled, 0);
    Ok(())
}
