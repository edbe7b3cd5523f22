//! Finds an adapter, and starts work on a device.

use wgpu::DeviceType;

use super::features::{self, WANTED};
use super::{Connection, Gpu, platform, probe};
use crate::background::IN_BROWSER;
use crate::error::{Error, Result};

const NAME_VARIABLE: &str = "WGPU_ADAPTER_NAME";

/// The adapters that the environment allows, the best first.
async fn adapters() -> Vec<wgpu::Adapter> {
    let mut adapters = platform::adapters().await;
    if let Ok(wanted) = std::env::var(NAME_VARIABLE) {
        adapters.retain(|adapter| {
            adapter
                .get_info()
                .name
                .to_lowercase()
                .contains(&wanted.to_lowercase())
        });
    }
    let saves_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 1,
        DeviceType::IntegratedGpu if saves_power => 0,
        DeviceType::IntegratedGpu => 2,
        DeviceType::VirtualGpu | DeviceType::Other => 3,
        DeviceType::Cpu => 4,
    });
    adapters
}

/// The adapters' names, in the order of their numbers. A browser tells only those who await it.
pub fn list() -> Vec<String> {
    if IN_BROWSER {
        return Vec::new();
    }
    let adapters = pollster::block_on(adapters()).into_iter();
    adapters
        .map(|adapter| features::name(&adapter.get_info()))
        .collect()
}

/// The adapters that may be opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Adapters {
    Any,
    /// None that runs on the CPU, unless the environment names it.
    Hardware,
    Number(usize),
}

/// Opens the best of them that works. A portable device has no optional features and default limits.
pub async fn open(wanted: Adapters, portable: bool, memory_limit: u64) -> Result<Gpu> {
    let shuns_software = wanted == Adapters::Hardware && std::env::var_os(NAME_VARIABLE).is_none();
    let adapters = adapters().await;
    let mut causes = Vec::new();
    for (place, adapter) in adapters.iter().enumerate() {
        if matches!(wanted, Adapters::Number(number) if number != place) {
            continue;
        }
        let info = adapter.get_info();
        if shuns_software && info.device_type == DeviceType::Cpu {
            causes.push(format!("{} is only a program on the CPU", info.name));
            continue;
        }
        match connect(adapter, portable).await {
            Ok(mut gpu) => {
                causes
                    .iter()
                    .for_each(|cause| log::warn!("passing over {cause}"));
                gpu.pool.limit = memory_limit;
                return Ok(gpu);
            }
            Err(problem) => causes.push(format!("{}: {problem}", info.name)),
        }
    }
    let cause = match (wanted, std::env::var(NAME_VARIABLE)) {
        _ if !causes.is_empty() => causes.join("; "),
        (Adapters::Number(number), _) if !adapters.is_empty() => {
            format!(
                "wgpu's last adapter is number {}, so there is no `gpu:{number}`",
                adapters.len() - 1
            )
        }
        (_, Ok(wanted)) => format!("no adapter matches {NAME_VARIABLE}={wanted}"),
        _ if IN_BROWSER => "this browser offers no WebGPU adapter".to_owned(),
        _ => "wgpu found no adapter".to_owned(),
    };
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

async fn connect(adapter: &wgpu::Adapter, portable: bool) -> Result<Gpu, String> {
    let descriptor = if portable {
        wgpu::DeviceDescriptor {
            required_features: adapter.features() & features::FOR_BARRIERS,
            ..Default::default()
        }
    } else {
        device_descriptor(adapter)
    };
    let (device, queue) = adapter
        .request_device(&descriptor)
        .await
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
    // The probe blocks, and Chromium's software driver is not one that needs it.
    if !IN_BROWSER
        && adapter.get_info().device_type == DeviceType::Cpu
        && !probe::finishes_long_loops(&mut gpu).map_err(|error| error.to_string())?
    {
        return Err(
            "this software driver silently cuts long loops short, as lavapipe does before Mesa 26"
                .into(),
        );
    }
    Ok(gpu)
}
