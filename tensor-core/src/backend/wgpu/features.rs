//! Learns what a device can do.

use wgpu::{Backend, CooperativeScalarType, DeviceType, Features};

use super::wgsl::{self, Dialect};
use crate::backend::{Info, Printer};
use crate::ir::Target;

const FOR_FRAGMENTS: Features = Features::SHADER_F16
    .union(Features::SUBGROUP)
    .union(Features::SUBGROUP_BARRIER)
    .union(Features::EXPERIMENTAL_COOPERATIVE_MATRIX);
/// Changes no kernel that is right without it, so even a portable device asks for it.
pub const FOR_BARRIERS: Features = Features::MEMORY_DECORATION_COHERENT;
/// No choice between kernels that was stored without these is wrong with them.
const FOR_64_BITS: Features = Features::SHADER_INT64
    .union(Features::SHADER_F64)
    .union(Features::SHADER_INT64_ATOMIC_ALL_OPS);
/// The optional features that are put to use.
pub const WANTED: Features = FOR_FRAGMENTS
    .union(FOR_BARRIERS)
    .union(FOR_64_BITS)
    .union(Features::IMMEDIATES)
    .union(Features::TIMESTAMP_QUERY);

/// The time that naga and drivers take grows with the square of a shader's size.
const MOST_OPERATIONS: u32 = 1 << 14;
/// WGSL allows 127 nested blocks, of which an access needs a few.
const WGSL_NESTING: u32 = 120;
/// Lavapipe silently ignores any condition that lies more than 80 deep, its own and our library's included.
const LAVAPIPE_NESTING: u32 = 72;

/// Writes for a GPU with subgroups of 32, `f16`, 64-bit numbers and 16 x 16 fragments, and ample limits.
pub const PRINTER: Printer = Printer {
    name: "wgsl",
    target: Target {
        subgroup_sizes: (32, 32),
        fragment_size: Some(16),
        has_int64: true,
        has_float64: true,
        has_atomics64: true,
        buffer_bytes: u32::MAX as u64,
        buffers: u32::MAX,
        shared_bytes: 256 << 10,
        workgroup_size: 1024,
        ..Target::PORTABLE
    },
    print: |program| {
        let dialect = Dialect {
            native_f16: true,
            ..Dialect::default()
        };
        Ok(wgsl::write(program, dialect)?.source)
    },
};

pub fn name(info: &wgpu::AdapterInfo) -> String {
    match (info.backend, info.name.as_str()) {
        // Most browsers keep the name to themselves.
        (Backend::BrowserWebGpu, "") if info.device_type == DeviceType::Cpu => {
            "Software GPU (WebGPU)".to_owned()
        }
        (Backend::BrowserWebGpu, "") => "GPU (WebGPU)".to_owned(),
        (Backend::BrowserWebGpu, name) => format!("{name} (WebGPU)"),
        (backend, name) => format!("{name} ({backend:?})"),
    }
}

pub fn describe(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Info {
    let info = device.adapter_info();
    Info {
        name: name(&info),
        identity: format!(
            "{} {:?} {} {} {:x?}",
            info.name,
            info.backend,
            info.driver,
            info.driver_info,
            device
                .features()
                .difference(FOR_BARRIERS | FOR_64_BITS)
                .bits()
        ),
        is_cpu: false,
        is_interpreted: false,
        target: target(adapter, device),
    }
}

fn target(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Target {
    let info = device.adapter_info();
    let limits = device.limits();
    let has = |features| device.features().contains(features);
    let has_subgroups = has(Features::SUBGROUP | Features::SUBGROUP_BARRIER);
    Target {
        subgroup_sizes: if has_subgroups {
            (info.subgroup_min_size.max(1), info.subgroup_max_size.max(1))
        } else {
            (1, 1)
        },
        fragment_size: fragment_size(adapter, device),
        pipeline: None,
        runs_blocks: false,
        multiprocessors: 1,
        has_int64: has(Features::SHADER_INT64),
        avoids_int64: info.driver == "NVIDIA" && info.backend == Backend::Vulkan,
        has_float64: has(Features::SHADER_INT64 | Features::SHADER_F64),
        has_atomics64: has(Features::SHADER_INT64 | Features::SHADER_INT64_ATOMIC_ALL_OPS),
        buffer_bytes: largest_buffer(&limits),
        buffers: limits.max_storage_buffers_per_shader_stage,
        shared_bytes: limits.max_compute_workgroup_storage_size,
        workgroup_size: limits
            .max_compute_invocations_per_workgroup
            .min(limits.max_compute_workgroup_size_x),
        param_bytes: limits
            .max_uniform_buffer_binding_size
            .min(super::words::RING_BYTES / 2),
        operations: MOST_OPERATIONS,
        nesting: if is_lavapipe(&info) {
            LAVAPIPE_NESTING
        } else {
            WGSL_NESTING
        },
        exits_nest: is_lavapipe(&info),
    }
}

fn fragment_size(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Option<u32> {
    let info = device.adapter_info();
    let has_one_subgroup_size = info.subgroup_min_size == info.subgroup_max_size;
    if !device.features().contains(FOR_FRAGMENTS) || !has_one_subgroup_size {
        return None;
    }
    let shapes = adapter.cooperative_matrix_properties();
    [16, 8].into_iter().find(|&side| {
        shapes.iter().any(|shape| {
            [shape.m_size, shape.n_size, shape.k_size] == [side; 3]
                && shape.ab_type == CooperativeScalarType::F16
                && shape.cr_type == CooperativeScalarType::F32
        })
    })
}

pub fn is_lavapipe(info: &wgpu::AdapterInfo) -> bool {
    info.name.contains("llvmpipe")
}

/// Places in a buffer are counted in `u32`, and shaders see it as whole vectors.
fn largest_buffer(limits: &wgpu::Limits) -> u64 {
    limits
        .max_storage_buffer_binding_size
        .min(limits.max_buffer_size)
        .min(u32::MAX.into())
        / 16
        * 16
}

/// Every browser gets the same shaders, which are those that CI has Chromium compile.
pub fn browser_dialect() -> Dialect {
    Dialect {
        needs_mends: true,
        ..Dialect::default()
    }
}

pub fn dialect(device: &wgpu::Device) -> Dialect {
    let info = device.adapter_info();
    if info.backend == Backend::BrowserWebGpu {
        return browser_dialect();
    }
    let features = device.features();
    Dialect {
        native_f16: features.contains(Features::SHADER_F16),
        rounds_to_nearest: info.driver == "NVIDIA" && info.backend == Backend::Vulkan,
        coherent_buffers: features.contains(FOR_BARRIERS),
        lane_stores: info.backend == Backend::Vulkan,
        immediate_bytes: if features.contains(Features::IMMEDIATES) {
            device.limits().max_immediate_size
        } else {
            0
        },
        scalar_tensors: false,
        unrolls_fragment_loops: info.driver == "NVIDIA",
        needs_mends: false,
    }
}
