//! Chooses and opens a device.

use super::Device;
use crate::backend::wgpu::Abilities;
use crate::backend::wgpu::wgsl::Dialect;
use crate::backend::{interpreter as cpu, wgpu as gpu};
use crate::background::Waiting;
use crate::error::{Error, Result};

const CHOICE: &str = "TENSOR_CORE_DEVICE";

/// Opens a [`Device`] with options, most of which help to test kernels.
///
/// ```
/// use tensor_core::Device;
///
/// let device = Device::builder().cpu_subgroup_size(8).cpu();
/// assert_eq!(device.capabilities().subgroup_sizes, Some(8..=8));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct DeviceBuilder {
    optimize: bool,
    portable: bool,
    memory_limit: u64,
    cpu_subgroup_size: u32,
}

impl Default for DeviceBuilder {
    fn default() -> Self {
        Self {
            optimize: true,
            portable: false,
            memory_limit: u64::MAX,
            cpu_subgroup_size: 32,
        }
    }
}

impl DeviceBuilder {
    /// Whether kernels are optimised, as they are by default. Without it every check stays in.
    pub fn optimize(self, optimize: bool) -> Self {
        Self { optimize, ..self }
    }

    /// Whether to do without optional features and keep to the limits that every device has.
    pub fn portable(self, portable: bool) -> Self {
        Self { portable, ..self }
    }

    /// The most GPU memory that tensors and the pool may hold together. Beyond it, making a tensor
    /// gives [`Error::OutOfMemory`]. The CPU device has no such limit.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self {
            memory_limit: bytes,
            ..self
        }
    }

    /// The CPU device's subgroup size, 32 by default. It is rounded up to a power of two, and is
    /// at most 128.
    pub fn cpu_subgroup_size(self, size: u32) -> Self {
        Self {
            cpu_subgroup_size: size.min(128).next_power_of_two(),
            ..self
        }
    }

    /// As [`Device::auto`].
    pub fn auto(self) -> Result<Device> {
        let choice = std::env::var_os(CHOICE)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let device = match choice.trim().to_lowercase().as_str() {
            "gpu" => self.gpu()?,
            "cpu" => self.cpu(),
            "" | "auto" => self.clone().gpu().unwrap_or_else(|error| {
                log::info!("{error}");
                self.cpu()
            }),
            _ => {
                return Err(Error::Environment {
                    variable: CHOICE,
                    found: choice,
                    expected: "`gpu` or `cpu`",
                });
            }
        };
        log::info!("running on {device}");
        Ok(device)
    }

    /// As [`Device::gpu`].
    pub fn gpu(self) -> Result<Device> {
        let (mut gpu, abilities) = gpu::open(self.portable)?;
        gpu.limit_memory(self.memory_limit);
        Ok(Device::new(Some(gpu), abilities, self.optimize))
    }

    /// As [`Device::auto_async`].
    pub async fn auto_async(self) -> Result<Device> {
        Waiting::Elsewhere.run(|| self.auto()).await
    }

    /// As [`Device::gpu_async`].
    pub async fn gpu_async(self) -> Result<Device> {
        Waiting::Elsewhere.run(|| self.gpu()).await
    }

    /// As [`Device::cpu`].
    pub fn cpu(self) -> Device {
        let portable = Abilities {
            name: "CPU device".into(),
            identity: format!("CPU device {self:?}"),
            subgroup_sizes: (1, 1),
            fragment_size: None,
            dialect: Dialect::default(),
            buffer_bytes: 128 << 20,
            shared_bytes: 16 << 10,
            workgroup_size: 256,
            storage_buffers: 8,
            param_bytes: 64 << 10,
            nesting: u32::MAX,
            exits_nest: false,
        };
        let full = Abilities {
            subgroup_sizes: (self.cpu_subgroup_size, self.cpu_subgroup_size),
            fragment_size: Some(cpu::FRAGMENT_SIZE),
            dialect: Dialect {
                native_f16: true,
                ..Dialect::default()
            },
            buffer_bytes: u32::MAX.into(),
            shared_bytes: 256 << 10,
            workgroup_size: cpu::LARGEST_WORKGROUP,
            storage_buffers: u32::MAX,
            ..portable.clone()
        };
        Device::new(
            None,
            if self.portable { portable } else { full },
            self.optimize,
        )
    }
}
