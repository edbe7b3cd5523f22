//! The devices that the behaviour tests get in a browser.

use tensor_core::{Device, Result};

use crate::waiting::wait;

thread_local! {
    static SHARED: &'static Device = Box::leak(Box::new(wait(Device::gpu_async()).unwrap()));
}

/// A GPU of the test's own. There must be one.
pub fn gpu() -> Option<Device> {
    Some(wait(Device::gpu_async()).unwrap())
}

pub fn shared_gpu() -> Option<&'static Device> {
    Some(SHARED.with(|device| *device))
}

pub fn cuda_device() -> Option<Device> {
    Device::cuda().ok()
}

/// Only WebGPU, since the CPU device is slow here and has a test of its own.
pub fn on_every_device(mut test: impl FnMut(&Device) -> Result<()>) {
    SHARED.with(|device| test(device)).unwrap();
}
