//! Chooses and opens a device. Besides `interop`, only this file knows which back ends there are.

use super::Device;
use crate::backend::Printer;
use crate::backend::interpreter::Interpreter;
use crate::backend::wgpu as gpu;
use crate::background::Waiting;
use crate::error::{Error, Result};
use crate::ir::Target;

const CHOICE: &str = "TENSOR_CORE_DEVICE";

/// Writes WGSL with no device.
pub const WGSL_PRINTER: Printer = gpu::PRINTER;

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
        let gpu = gpu::open(self.portable, self.memory_limit)?;
        Ok(Device::new(gpu, self.optimize))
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
        let Self {
            optimize,
            portable,
            memory_limit,
            cpu_subgroup_size,
        } = self;
        let target = if portable {
            // Kernels can't tell, and `println!` needs whole numbers.
            Target {
                has_int64: true,
                ..Target::PORTABLE
            }
        } else {
            Interpreter::target(cpu_subgroup_size)
        };
        // Stored tuning choices are found by this very text.
        let identity = format!(
            "CPU device DeviceBuilder {{ optimize: {optimize}, portable: {portable}, \
             memory_limit: {memory_limit}, cpu_subgroup_size: {cpu_subgroup_size} }}"
        );
        Device::new(Interpreter::new(target, identity), optimize)
    }
}
