//! The mistakes of a hand-scheduled kernel are found before it runs. Most kernels here are their own
//! right twin, when their first argument is `false`.

mod faults;
mod modes;
mod proofs;
mod subgroups;
mod warnings;

use std::sync::LazyLock;

use tensor_core::{Device, DeviceBuilder, Error, Result, Tensor};
use tests::{open_gpu, with_warnings};

/// New devices, so that every kernel has its first launch before it.
fn fresh_devices(builder: DeviceBuilder) -> Vec<Device> {
    let cpu = builder.clone().cpu();
    [cpu].into_iter().chain(open_gpu(builder)).collect()
}

/// Checks that `run(device, true)` fails at its launch on every strict device, and that
/// `run(device, false)` succeeds. Gives each error.
#[track_caller]
fn refusals(run: impl Fn(&Device, bool) -> Result<()>) -> Vec<Error> {
    static DEVICES: LazyLock<Vec<Device>> =
        LazyLock::new(|| fresh_devices(Device::builder().strict(true)));
    let mut errors = Vec::new();
    for device in DEVICES.iter() {
        errors.push(run(device, true).expect_err("the launch is refused"));
        assert_eq!(with_warnings(|| run(device, false)), (Ok(()), Vec::new()));
    }
    errors
}

/// As [`refusals`], where all devices give one error.
#[track_caller]
fn refusal(run: impl Fn(&Device, bool) -> Result<()>) -> Error {
    let errors = refusals(run);
    assert!(errors.iter().all(|error| *error == errors[0]), "{errors:?}");
    errors[0].clone()
}

fn zeros(device: &Device, len: usize) -> Result<Tensor<f32, (usize,)>> {
    Tensor::zeros(device, (len,))
}

#[track_caller]
fn assert_says(error: &Error, parts: &[&str]) {
    let message = error.to_string();
    for part in parts {
        assert!(message.contains(part), "no `{part}` in: {message}");
    }
}
