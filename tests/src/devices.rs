//! The devices that every test runs on.

use std::io::Write;
use std::sync::{LazyLock, Once};

use tensor_core::{Device, DeviceBuilder, Result};

/// Says what a test leaves out. The test harness would hide `eprintln!` from a test that passes.
pub fn note(text: &str) {
    drop(writeln!(std::io::stderr(), "note: {text}"));
}

/// The ways to a GPU, as `TENSOR_CORE_DEVICE` names them.
#[derive(Clone, Copy)]
enum Route {
    Wgpu,
    Cuda,
}

/// Without `TENSOR_CORE_DEVICE`, tests take each route that there is. With it they take that alone,
/// and fail if they can't.
fn open(route: Route, builder: DeviceBuilder) -> Option<Device> {
    static ANNOUNCE: [Once; 2] = [const { Once::new() }; 2];
    crate::compiled::listen();
    let choice = std::env::var("TENSOR_CORE_DEVICE").unwrap_or_default();
    let name = ["gpu", "cuda"][route as usize];
    let opened = match (choice.as_str(), route) {
        ("" | "auto", Route::Wgpu) => builder.gpu().map_err(|error| error.to_string()),
        ("" | "auto", Route::Cuda) => builder.cuda().map_err(|error| error.to_string()),
        _ if choice.starts_with(name) => {
            Ok(builder.auto().unwrap_or_else(|error| panic!("{error}")))
        }
        _ => Err(format!("TENSOR_CORE_DEVICE is `{choice}`")),
    };
    let announce = |reason: &String| {
        ANNOUNCE[route as usize]
            .call_once(|| note(&format!("these tests leave out `{name}`: {reason}")))
    };
    opened.inspect_err(announce).ok()
}

/// A GPU by either route, if there is one.
pub fn open_gpu(builder: DeviceBuilder) -> Option<Device> {
    open(Route::Cuda, builder.clone()).or_else(|| open(Route::Wgpu, builder))
}

/// A device of wgpu that is the test's own, if there is one.
pub fn wgpu_device() -> Option<Device> {
    open(Route::Wgpu, Device::builder())
}

/// A CUDA device that is the test's own, if there is one.
pub fn cuda_device() -> Option<Device> {
    open(Route::Cuda, Device::builder())
}

/// A GPU of the test's own, if there is one.
pub fn gpu() -> Option<Device> {
    open_gpu(Device::builder())
}

/// A native device of the test's own.
pub fn native() -> Device {
    Device::native().expect("the tests turn its feature on")
}

const CPU: &str = "the CPU device";
const NATIVE: &str = "the native device";
const CUDA: &str = "CUDA";
const WGPU: &str = "wgpu";

static DEVICES: LazyLock<Vec<(&str, Device)>> = LazyLock::new(|| {
    let devices = [
        (CPU, Some(Device::cpu())),
        (
            "the CPU device with subgroups of 8",
            Some(Device::builder().cpu_subgroup_size(8).cpu()),
        ),
        (NATIVE, Some(native())),
        (CUDA, cuda_device()),
        (WGPU, wgpu_device()),
        (
            "the GPU with portable limits and no features",
            open(Route::Wgpu, Device::builder().portable(true))
                .or_else(|| open(Route::Cuda, Device::builder().portable(true))),
        ),
    ];
    devices
        .into_iter()
        .filter_map(|(name, device)| Some((name, device?)))
        .collect()
});

/// Runs `test` on each device in turn. Tests share them, so none may rely on `Device::check`.
pub fn on_every_device(test: impl FnMut(&Device) -> Result<()>) {
    on_devices(|_| true, test);
}

/// One device of each back end, for a long sweep of kernels that shorter tests take to the others.
pub fn on_each_back_end(test: impl FnMut(&Device) -> Result<()>) {
    on_devices(|name| [CPU, NATIVE, CUDA, WGPU].contains(&name), test);
}

fn on_devices(is_wanted: impl Fn(&str) -> bool, mut test: impl FnMut(&Device) -> Result<()>) {
    for (name, device) in DEVICES.iter().filter(|(name, _)| is_wanted(name)) {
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

/// The device of wgpu that tests share, if there is one.
pub fn shared_wgpu_device() -> Option<&'static Device> {
    let found = DEVICES.iter().find(|(name, _)| *name == WGPU);
    found.map(|(_, device)| device)
}
