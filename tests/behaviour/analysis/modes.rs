//! What comes of a finding: a line in the log, poison, or an error from the launch.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{in_own_process, take_compiled_shaders, with_warnings};

use super::{fresh_devices, zeros};

#[kernel(workgroup = 4)]
fn rotate<N>(is_wrong: bool, #[tile(4)] y: &mut Tensor<f32, (N,)>) {
    let mut block = Shared::<f32, 4>::new();
    block[local_id()] = local_id() as f32;
    if !is_wrong {
        barrier();
    }
    y[local_id()] = block[(local_id() + 1) % 4];
}

#[kernel(workgroup = 2)]
fn fill<N, const TILE: usize>(#[tile(TILE)] y: &mut Tensor<f32, (N,)>) {
    y[local_id()] = 1.0;
}

#[test]
fn a_race_is_logged_and_poisons_each_launch_that_has_it_without_running() -> Result<()> {
    for device in fresh_devices(Device::builder().strict(false)) {
        // An empty launch runs nothing, so it doesn't count as the first.
        rotate::launch(false, &mut zeros(&device, 0)?)?;
        let mut y = zeros(&device, 4)?;
        take_compiled_shaders();
        let (launched, log) = with_warnings(|| rotate::launch(true, &mut y));
        launched?;
        assert!(take_compiled_shaders().is_empty());
        let fault = y.to_vec().unwrap_err();
        assert!(matches!(fault, Error::Race { .. }), "{fault}");
        assert_eq!(log, [fault.to_string()]);
        assert_eq!(ops::add(&y, &y)?.to_vec(), Err(fault.clone()));
        assert_eq!(device.check(), Err(fault.clone()));

        rotate::launch(false, &mut y)?;
        assert_eq!(y.to_vec()?, [1.0, 2.0, 3.0, 0.0]);
        for len in [4, 8] {
            let mut y = zeros(&device, len)?;
            rotate::launch(true, &mut y)?;
            assert_eq!(y.to_vec(), Err(fault.clone()));
        }
    }
    Ok(())
}

#[test]
fn a_warning_is_logged_once_and_changes_no_result() -> Result<()> {
    for device in fresh_devices(Device::builder().strict(false)) {
        for (len, warnings) in [(4, 1), (4, 0), (8, 0)] {
            let mut y = zeros(&device, len)?;
            let (launched, log) = with_warnings(|| fill::<4>::launch(&mut y));
            launched?;
            assert_eq!(log.len(), warnings, "{log:?}");
            assert_eq!(y.to_vec()?[..4], [1.0, 1.0, 0.0, 0.0]);
        }
    }
    Ok(())
}

#[test]
fn a_strict_launch_fails_every_time_and_leaves_its_outputs_alone() -> Result<()> {
    for device in fresh_devices(Device::builder().strict(true)) {
        let mut y = Tensor::from_slice(&device, (4,), &[7.0; 4])?;
        for _ in 0..2 {
            let race = rotate::launch(true, &mut y);
            let warning = fill::<4>::launch(&mut y);
            assert!(matches!(race, Err(Error::Race { .. })));
            assert!(matches!(warning, Err(Error::Warning { .. })));
        }
        assert_eq!(y.to_vec()?, [7.0; 4]);
        device.check()?;
    }
    Ok(())
}

#[test]
fn the_environment_makes_devices_strict_unless_the_builder_says_otherwise() {
    let name =
        "analysis::modes::the_environment_makes_devices_strict_unless_the_builder_says_otherwise";
    in_own_process(name, "export TENSOR_CORE_STRICT=1", || {
        assert!(fill::<4>::launch(&mut zeros(&Device::cpu(), 4)?).is_err());
        let lenient = Device::builder().strict(false).cpu();
        Ok(fill::<4>::launch(&mut zeros(&lenient, 4)?)?)
    });
}
