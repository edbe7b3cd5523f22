//! Finds an adapter, and starts work on a device.

use std::sync::LazyLock;

use wgpu::DeviceType;

use super::features::{self, WANTED};
use super::{Connection, Gpu, probe};
use crate::error::{Error, Result};

/// One for the process: NVIDIA's driver stops loading after a few dozen instances have come and gone.
static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    wgpu::Instance::new(descriptor.with_env())
});

/// Opens the best adapter that works. A portable device has no optional features and default limits.
pub fn open(portable: bool, memory_limit: u64) -> Result<Gpu> {
    let mut adapters = pollster::block_on(INSTANCE.enumerate_adapters(wgpu::Backends::all()));
    let mut cause = "wgpu found no adapter".to_owned();
    if let Ok(wanted) = std::env::var("WGPU_ADAPTER_NAME") {
        adapters.retain(|adapter| {
            adapter
                .get_info()
                .name
                .to_lowercase()
                .contains(&wanted.to_lowercase())
        });
        cause = format!("no adapter matches WGPU_ADAPTER_NAME={wanted}");
    }
    let saves_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 1,
        DeviceType::IntegratedGpu if saves_power => 0,
        DeviceType::IntegratedGpu => 2,
        DeviceType::VirtualGpu | DeviceType::Other => 3,
        DeviceType::Cpu => 4,
    });
    for adapter in adapters {
        match connect(&adapter, portable) {
            Ok(mut gpu) => {
                gpu.pool.limit = memory_limit;
                return Ok(gpu);
            }
            Err(problem) => {
                cause = format!("{}: {problem}", adapter.get_info().name);
                log::warn!("passing over {cause}");
            }
        }
    }
    Err(Error::NoGpu { cause })
}

/// Asks for every feature and limit that kernels gain from.
pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    wgpu::DeviceDescriptor {
        label: Some("tensor-core"),
        required_features: adapter.features() & WANTED,
        required_limits: adapter.limits(),
        // SAFETY: the one experimental feature is cooperative matrices. Their sizes come from the
        // adapter's own list, and the IR checks their bounds and uniformity.
        experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
        ..Default::default()
    }
}

fn connect(adapter: &wgpu::Adapter, portable: bool) -> Result<Gpu, String> {
    let descriptor = if portable {
        wgpu::DeviceDescriptor {
            required_features: adapter.features() & features::FOR_BARRIERS,
            ..Default::default()
        }
    } else {
        device_descriptor(adapter)
    };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
        .map_err(|error| error.to_string())?;
    let connection = Connection::new(device, queue);
    connection.listen();
    start(adapter, connection)
}

/// Starts on a user's device, whose callbacks stay the user's.
pub fn attach(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Gpu> {
    let connection = Connection::new(device.clone(), queue.clone());
    connection.check()?;
    if adapter.get_info() != device.adapter_info() || *queue != device.queue() {
        return Err(Error::InvalidArgument {
            op: "interop::device",
            problem: "the adapter, the device and the queue don't belong together".into(),
            fix: "pass the device and the queue from one `request_device` call, with its adapter",
        });
    }
    start(adapter, connection).map_err(|problem| Error::NoGpu {
        cause: format!("{}: {problem}", adapter.get_info().name),
    })
}

fn start(adapter: &wgpu::Adapter, connection: Connection) -> Result<Gpu, String> {
    let info = features::describe(adapter, &connection.device);
    if info.target.workgroup_size == 0 || info.target.buffers == 0 {
        return Err("its limits allow no compute shaders".into());
    }
    let mut gpu = Gpu::new(connection, info).map_err(|error| error.to_string())?;
    if adapter.get_info().device_type == DeviceType::Cpu
        && !probe::finishes_long_loops(&mut gpu).map_err(|error| error.to_string())?
    {
        return Err(
            "this software driver silently cuts long loops short, as lavapipe does before Mesa 26"
                .into(),
        );
    }
    Ok(gpu)
}
