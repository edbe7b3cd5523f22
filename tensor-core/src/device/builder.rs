//! Chooses and opens a device. Besides `interop`, only this file knows which back ends there are.

use super::Device;
use super::choice::{DeviceChoice, ListedDevice, Wish};
use crate::backend::Printer;
#[cfg(feature = "cuda")]
use crate::backend::cuda;
use crate::backend::interpreter::Interpreter;
#[cfg(feature = "native")]
use crate::backend::native::Native;
use crate::backend::wgpu::{self as gpu, Adapters};
use crate::background::IN_BROWSER;
#[cfg(not(target_family = "wasm"))]
use crate::background::{Waiter, Waiting};
use crate::error::{Error, Result, would_block};
use crate::ir::Target;

/// Writes WGSL with no device.
pub const WGSL_PRINTER: Printer = gpu::PRINTER;

/// Write PTX with no device, for each generation of cards. The newest is last.
#[cfg(feature = "cuda")]
pub const PTX_PRINTERS: [Printer; 3] = cuda::PRINTERS;

/// Opens devices for tasks.
#[cfg(not(target_family = "wasm"))]
static OPENER: Waiter = Waiter::new();

/// See [`Device::list`].
pub fn list() -> Vec<ListedDevice> {
    let mut devices = Vec::new();
    let mut add = |choice: fn(usize) -> DeviceChoice, names: Vec<String>| {
        let rows = (0..).map(choice).zip(names);
        devices.extend(rows.map(|(choice, name)| ListedDevice { choice, name }));
    };
    #[cfg(feature = "cuda")]
    add(DeviceChoice::Cuda, cuda::list());
    add(DeviceChoice::Gpu, gpu::list());
    let native = Device::native().map(|device| device.name().to_owned());
    add(|_| DeviceChoice::Native, Vec::from_iter(native));
    add(|_| DeviceChoice::Cpu, vec![Device::cpu().name().to_owned()]);
    devices
}

pub fn is_strict_by_default() -> bool {
    let text = std::env::var_os("TENSOR_CORE_STRICT").unwrap_or_default();
    let text = text.to_string_lossy().trim().to_lowercase();
    !matches!(text.as_str(), "" | "0" | "false" | "no" | "off")
}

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
    #[cfg_attr(not(feature = "native"), expect(dead_code))]
    native_threads: usize,
    strict: Option<bool>,
}

impl Default for DeviceBuilder {
    fn default() -> Self {
        Self {
            optimize: true,
            portable: false,
            memory_limit: u64::MAX,
            cpu_subgroup_size: 32,
            native_threads: 0,
            strict: None,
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

    /// Whether a launch returns what the [analysis](crate::analysis) of its kernel finds as an
    /// `Err`, warnings too. Otherwise that is logged, and a fault poisons the outputs. The default
    /// is to be strict only with `TENSOR_CORE_STRICT=1`.
    ///
    /// ```
    /// use tensor_core::{Error, prelude::*};
    ///
    /// const BLOCK: usize = 64;
    ///
    /// #[kernel(workgroup = BLOCK)]
    /// fn number<N>(#[tile(2 * BLOCK)] y: &mut Tensor<u32, (N,)>) {
    ///     y[local_id()] = local_id();
    /// }
    ///
    /// let mut y = Tensor::zeros(&Device::builder().strict(true).auto()?, (256,))?;
    /// assert!(matches!(number::launch(&mut y), Err(Error::Warning { name: "unwritten_tile", .. })));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn strict(self, strict: bool) -> Self {
        Self {
            strict: Some(strict),
            ..self
        }
    }

    /// The most memory that tensors and the pool may hold together. Beyond it, making a tensor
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

    /// How many threads the native device works with, the caller's included. It is at most 1,024.
    /// The default, 0, is one for each core that the process may use.
    pub fn native_threads(self, count: usize) -> Self {
        Self {
            native_threads: count.min(1024),
            ..self
        }
    }

    /// As [`Device::auto`].
    pub fn auto(self) -> Result<Device> {
        if IN_BROWSER {
            return Err(would_block("auto"));
        }
        let device = match Wish::from_environment()? {
            Wish::Best => self.best()?,
            Wish::AnyCuda => self.cuda()?,
            Wish::AnyGpu => self.gpu()?,
            Wish::Exactly(choice) => self.open(choice)?,
        };
        log::info!("running on {device}");
        Ok(device)
    }

    fn best(self) -> Result<Device> {
        let no_cuda = match self.clone().cuda() {
            outcome @ (Ok(_) | Err(Error::Environment { .. })) => return outcome,
            Err(error) => error,
        };
        // A driver that runs on the CPU is slower than the native device.
        let adapters = match cfg!(feature = "native") {
            true => Adapters::Hardware,
            false => Adapters::Any,
        };
        let no_gpu = match self.clone().open_adapter(adapters) {
            Err(error) => error,
            device => return device.inspect(|_| log::info!("{no_cuda}")),
        };
        Ok(match self.clone().native() {
            Ok(device) => {
                log::warn!("running on the CPU, for want of a GPU:\n- {no_cuda}\n- {no_gpu}");
                device
            }
            Err(error @ Error::Environment { .. }) => return Err(error),
            Err(no_native) => {
                log::warn!(
                    "running on the CPU device, which is hundreds of times slower than a GPU:\n\
                     - {no_cuda}\n- {no_gpu}\n- {no_native}"
                );
                self.cpu()
            }
        })
    }

    /// As [`Device::open`].
    pub fn open(self, choice: DeviceChoice) -> Result<Device> {
        match choice {
            DeviceChoice::Cuda(number) => self.open_card(Some(number)),
            DeviceChoice::Gpu(number) => self.open_adapter(Adapters::Number(number)),
            DeviceChoice::Cpu => Ok(self.cpu()),
            DeviceChoice::Native => self.native(),
        }
    }

    /// As [`Device::cuda`].
    pub fn cuda(self) -> Result<Device> {
        self.open_card(None)
    }

    #[cfg(feature = "cuda")]
    fn open_card(self, number: Option<usize>) -> Result<Device> {
        let cuda = cuda::open(number, self.portable, self.memory_limit)?;
        Ok(Device::new(cuda, self.optimize, self.strict))
    }

    #[cfg(not(feature = "cuda"))]
    fn open_card(self, _: Option<usize>) -> Result<Device> {
        Err(Error::NoCuda {
            cause: "tensor-core was built without its feature `cuda`".into(),
            fix: "for an NVIDIA card, add `features = [\"cuda\"]` to the dependency in Cargo.toml",
        })
    }

    /// As [`Device::gpu`].
    pub fn gpu(self) -> Result<Device> {
        self.open_adapter(Adapters::Any)
    }

    fn open_adapter(self, wanted: Adapters) -> Result<Device> {
        if IN_BROWSER {
            return Err(would_block("gpu"));
        }
        pollster::block_on(self.request_adapter(wanted))
    }

    async fn request_adapter(self, wanted: Adapters) -> Result<Device> {
        let gpu = gpu::open(wanted, self.portable, self.memory_limit).await?;
        Ok(Device::new(gpu, self.optimize, self.strict))
    }

    /// As [`Device::auto_async`].
    pub async fn auto_async(self) -> Result<Device> {
        #[cfg(target_family = "wasm")]
        return self.clone().gpu_async().await.or_else(|no_gpu| {
            log::warn!("running on the CPU, which is far slower than a GPU: {no_gpu}");
            Ok(self.clone().native().unwrap_or_else(|_| self.cpu()))
        });
        #[cfg(not(target_family = "wasm"))]
        OPENER.run(Waiting::Elsewhere, || self.auto()).await
    }

    /// As [`Device::gpu_async`].
    pub async fn gpu_async(self) -> Result<Device> {
        #[cfg(target_family = "wasm")]
        return self.request_adapter(Adapters::Any).await;
        #[cfg(not(target_family = "wasm"))]
        OPENER.run(Waiting::Elsewhere, || self.gpu()).await
    }

    /// As [`Device::native`].
    pub fn native(self) -> Result<Device> {
        #[cfg(feature = "native")]
        return Ok(Device::new(
            Native::new(self.native_threads, self.portable, self.memory_limit)?,
            self.optimize,
            self.strict,
        ));
        #[cfg(not(feature = "native"))]
        Err(Error::NoNative {})
    }

    /// As [`Device::cpu`].
    pub fn cpu(self) -> Device {
        let Self {
            optimize,
            portable,
            memory_limit,
            cpu_subgroup_size,
            native_threads: _,
            strict,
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
        Device::new(Interpreter::new(target, identity), optimize, strict)
    }
}
