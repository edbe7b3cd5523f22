//! The devices that every test runs on.

use std::io::Write;
use std::sync::LazyLock;

use tensor_core::{Device, DeviceBuilder, Result};

/// Says what a test leaves out. The test harness would hide `eprintln!` from a test that passes.
pub fn note(text: &str) {
    drop(writeln!(std::io::stderr(), "note: {text}"));
}

/// `TENSOR_CORE_DEVICE=gpu` makes a missing GPU a failure, and `cpu` leaves the GPU out.
pub fn open_gpu(builder: DeviceBuilder) -> Option<Device> {
    static ANNOUNCE: std::sync::Once = std::sync::Once::new();
    crate::compiled::listen();
    let device = builder.auto().unwrap_or_else(|error| panic!("{error}"));
    if device.is_cpu() {
        ANNOUNCE.call_once(|| {
            note("no GPU is in use, so these tests run on the CPU device alone and leave out WGSL and wgpu")
        });
    }
    (!device.is_cpu()).then_some(device)
}

/// A GPU of the test's own, if there is one.
pub fn gpu() -> Option<Device> {
    open_gpu(Device::builder())
}

static DEVICES: LazyLock<Vec<(&str, Device)>> = LazyLock::new(|| {
    let devices = [
        ("the CPU device", Some(Device::cpu())),
        (
            "the CPU device with subgroups of 8",
            Some(Device::builder().cpu_subgroup_size(8).cpu()),
        ),
        ("the GPU", gpu()),
        (
            "the GPU with portable limits and no features",
            open_gpu(Device::builder().portable(true)),
        ),
    ];
    devices
        .into_iter()
        .filter_map(|(name, device)| Some((name, device?)))
        .collect()
});

/// Runs `test` on each device in turn. Tests share them, so none may rely on `Device::check`.
pub fn on_every_device(mut test: impl FnMut(&Device) -> Result<()>) {
    for (name, device) in DEVICES.iter() {
        println!("on {name}: {device}");
        test(device).unwrap_or_else(|error| panic!("on {name}: {error}"));
    }
}

/// The GPU that tests share, if there is one.
pub fn shared_gpu() -> Option<&'static Device> {
    DEVICES
        .iter()
        .map(|(_, device)| device)
        .find(|device| !device.is_cpu())
}
