//! Finds an adapter, and learns what a device can do.

use std::sync::{Arc, LazyLock, OnceLock};

use wgpu::{CooperativeScalarType, DeviceType, Features};

use super::{Connection, Gpu, probe};
use crate::error::{Error, Result};
use crate::wgsl::Dialect;

/// What a device offers to kernels.
#[derive(Clone, Debug)]
pub struct Abilities {
    pub name: String,
    /// The name and the driver: what a kernel's speed depends on.
    pub identity: String,
    /// The least and greatest subgroup size; `(1, 1)` without subgroups.
    pub subgroup_sizes: (u32, u32),
    pub fragment_size: Option<u32>,
    pub dialect: Dialect,
    pub buffer_bytes: u64,
    pub shared_bytes: u32,
    pub workgroup_size: u32,
    pub storage_buffers: u32,
    pub param_bytes: u64,
}

const WANTED: Features = Features::SHADER_F16
    .union(Features::SUBGROUP)
    .union(Features::SUBGROUP_BARRIER)
    .union(Features::EXPERIMENTAL_COOPERATIVE_MATRIX);

/// One for the process: NVIDIA's driver stops loading after a few dozen instances have come and gone.
static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    wgpu::Instance::new(descriptor.with_env())
});

/// Opens the best adapter that works. A portable device has no optional features and default limits.
pub async fn open(portable: bool) -> Result<(Gpu, Abilities)> {
    let mut adapters = INSTANCE.enumerate_adapters(wgpu::Backends::all()).await;
    let mut cause = "wgpu found no adapter".to_owned();
    if let Ok(wanted) = std::env::var("WGPU_ADAPTER_NAME") {
        adapters.retain(|adapter| adapter.get_info().name.to_lowercase().contains(&wanted.to_lowercase()));
        cause = format!("no adapter matches WGPU_ADAPTER_NAME={wanted}");
    }
    let saves_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 1,
        DeviceType::IntegratedGpu => {
            if saves_power {
                0
            } else {
                2
            }
        }
        DeviceType::VirtualGpu | DeviceType::Other => 3,
        DeviceType::Cpu => 4,
    });
    for adapter in adapters {
        match connect(&adapter, portable).await {
            Ok(opened) => return Ok(opened),
            Err(problem) => {
                cause = format!("{}: {problem}", adapter.get_info().name);
                log::warn!("passing over {cause}");
            }
        }
    }
    Err(Error::NoGpu { cause })
}

async fn connect(adapter: &wgpu::Adapter, portable: bool) -> Result<(Gpu, Abilities), String> {
    let descriptor = wgpu::DeviceDescriptor {
        label: Some("tensor-core"),
        required_features: if portable {
            Features::empty()
        } else {
            adapter.features() & (WANTED | Features::TIMESTAMP_QUERY)
        },
        required_limits: if portable { wgpu::Limits::default() } else { adapter.limits() },
        // SAFETY: the one experimental feature is cooperative matrices. Their sizes come from the
        // adapter's own list, and the IR checks their bounds and uniformity.
        experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
        ..Default::default()
    };
    let (device, queue) = adapter.request_device(&descriptor).await.map_err(|error| error.to_string())?;
    let lost = Arc::new(OnceLock::new());
    let (on_loss, on_error) = (lost.clone(), lost.clone());
    device.set_device_lost_callback(move |reason, message| {
        drop(on_loss.set(if message.is_empty() { format!("{reason:?}") } else { message }))
    });
    device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| drop(on_error.set(error.to_string()))));
    let abilities = abilities(adapter, &device);
    let mut gpu = Gpu::new(Connection { device, queue, lost }).map_err(|error| error.to_string())?;
    if adapter.get_info().device_type == DeviceType::Cpu
        && !probe::finishes_long_loops(&mut gpu).map_err(|error| error.to_string())?
    {
        return Err("this software driver silently cuts long loops short, as lavapipe does before Mesa 26".into());
    }
    Ok((gpu, abilities))
}

fn abilities(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Abilities {
    let (info, features, limits) = (adapter.get_info(), device.features(), device.limits());
    let has_subgroups = features.contains(Features::SUBGROUP | Features::SUBGROUP_BARRIER);
    let has_fragments = features.contains(WANTED) && info.subgroup_min_size == info.subgroup_max_size;
    let shapes = if has_fragments { adapter.cooperative_matrix_properties() } else { Vec::new() };
    let offers = |side: &u32| {
        shapes.iter().any(|shape| {
            [shape.m_size, shape.n_size, shape.k_size] == [*side; 3]
                && (shape.ab_type, shape.cr_type) == (CooperativeScalarType::F16, CooperativeScalarType::F32)
        })
    };
    Abilities {
        name: format!("{} ({:?})", info.name, info.backend),
        identity: format!(
            "{} {:?} {} {} {:x?}",
            info.name,
            info.backend,
            info.driver,
            info.driver_info,
            features.bits()
        ),
        subgroup_sizes: if has_subgroups {
            (info.subgroup_min_size.max(1), info.subgroup_max_size.max(1))
        } else {
            (1, 1)
        },
        fragment_size: [16, 8].into_iter().find(offers),
        dialect: Dialect {
            native_f16: features.contains(Features::SHADER_F16),
            lane_stores: info.backend == wgpu::Backend::Vulkan,
        },
        buffer_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / 16 * 16,
        shared_bytes: limits.max_compute_workgroup_storage_size,
        workgroup_size: limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x),
        storage_buffers: limits.max_storage_buffers_per_shader_stage,
        param_bytes: limits.max_uniform_buffer_binding_size.min(super::batch::WORDS_BYTES / 2),
    }
}
