//! Block kernels, against plain Rust.
//!
//! A kernel is compiled for each class of strides and each size of `..`, which is most of what
//! these tests cost. So the shapes of a test fall into few classes.

mod classics;
mod faults;
mod language;
mod namesakes;

use tensor_core::{Device, Result};

/// For what would cost lavapipe too much time to compile.
fn on_cpu_and_cuda(mut test: impl FnMut(&Device) -> Result<()>) {
    for device in [Device::cpu()].into_iter().chain(tests::cuda_device()) {
        test(&device).unwrap_or_else(|error| panic!("on {device}: {error}"));
    }
}
