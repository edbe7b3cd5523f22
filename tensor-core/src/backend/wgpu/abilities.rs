//! Learns what a device can do.

use wgpu::{Backend, CooperativeScalarType, Features};

use crate::backend::wgpu::wgsl::Dialect;

const FOR_FRAGMENTS: Features = Features::SHADER_F16
    .union(Features::SUBGROUP)
    .union(Features::SUBGROUP_BARRIER)
    .union(Features::EXPERIMENTAL_COOPERATIVE_MATRIX);
/// The optional features that are put to use.
pub const WANTED: Features = FOR_FRAGMENTS
    .union(Features::IMMEDIATES)
    .union(Features::TIMESTAMP_QUERY);

/// WGSL allows 127 nested blocks, of which an access needs a few.
const WGSL_NESTING: u32 = 120;
/// Lavapipe silently ignores any condition that lies more than 80 deep, its own and our library's included.
const LAVAPIPE_NESTING: u32 = 72;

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
    /// How deeply blocks may nest.
    pub nesting: u32,
    /// Whether what follows a conditional jump counts as nested in it.
    pub exits_nest: bool,
}

impl Abilities {
    pub(super) fn of(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Self {
        let (info, features, limits) = (device.adapter_info(), device.features(), device.limits());
        let has_subgroups = features.contains(Features::SUBGROUP | Features::SUBGROUP_BARRIER);
        let has_fragments =
            features.contains(FOR_FRAGMENTS) && info.subgroup_min_size == info.subgroup_max_size;
        let shapes = if has_fragments {
            adapter.cooperative_matrix_properties()
        } else {
            Vec::new()
        };
        let offers = |side: &u32| {
            shapes.iter().any(|shape| {
                [shape.m_size, shape.n_size, shape.k_size] == [*side; 3]
                    && (shape.ab_type, shape.cr_type)
                        == (CooperativeScalarType::F16, CooperativeScalarType::F32)
            })
        };
        Self {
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
            dialect: dialect(device),
            buffer_bytes: largest_buffer(&limits),
            shared_bytes: limits.max_compute_workgroup_storage_size,
            workgroup_size: limits
                .max_compute_invocations_per_workgroup
                .min(limits.max_compute_workgroup_size_x),
            storage_buffers: limits.max_storage_buffers_per_shader_stage,
            param_bytes: limits
                .max_uniform_buffer_binding_size
                .min(super::words::RING_BYTES / 2),
            nesting: if is_lavapipe(&info) {
                LAVAPIPE_NESTING
            } else {
                WGSL_NESTING
            },
            exits_nest: is_lavapipe(&info),
        }
    }
}

pub fn is_lavapipe(info: &wgpu::AdapterInfo) -> bool {
    info.name.contains("llvmpipe")
}

/// Places in a buffer are counted in `u32`, and shaders see it as whole vectors.
pub fn largest_buffer(limits: &wgpu::Limits) -> u64 {
    limits
        .max_storage_buffer_binding_size
        .min(limits.max_buffer_size)
        .min(u32::MAX.into())
        / 16
        * 16
}

fn dialect(device: &wgpu::Device) -> Dialect {
    let (info, features) = (device.adapter_info(), device.features());
    Dialect {
        native_f16: features.contains(Features::SHADER_F16),
        lane_stores: info.backend == Backend::Vulkan,
        immediate_bytes: if features.contains(Features::IMMEDIATES) {
            device.limits().max_immediate_size
        } else {
            0
        },
        scalar_tensors: false,
        unrolls_fragment_loops: info.driver == "NVIDIA",
    }
}
