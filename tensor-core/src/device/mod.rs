//! Devices: where tensors live and kernels run.

mod builder;
mod capabilities;
mod capture;
mod choice;
mod dispatch;
mod executable;
mod ledger;
mod memory;
mod profile;
mod reading;
mod sharing;
mod storage;
mod tape;
mod waiting;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

pub use builder::DeviceBuilder;
#[cfg(feature = "cuda")]
pub(crate) use builder::PTX_PRINTERS;
pub(crate) use builder::WGSL_PRINTER;
pub use capabilities::Capabilities;
pub(crate) use capture::is_open as is_recording;
pub use choice::{DeviceChoice, ListedDevice};
pub(crate) use dispatch::Binding;
pub(crate) use executable::Executable;
pub use profile::{KernelTime, Profile};
pub(crate) use storage::Storage;
pub(crate) use tape::Tape;

use crate::backend::{Backend, Erased, Info, Shareable};
pub use crate::backend::{MemoryUsage, Resources};
use crate::error::Result;
use crate::ir::Target;
use ledger::Ledger;

/// Tells one specialisation of a kernel from all others.
pub(crate) type CacheKey = (std::any::TypeId, smallvec::SmallVec<[u32; 12]>);

/// A GPU, or one of the two ways to run on the CPU. Clones share it.
///
/// Launches are queued and run in order; reading a tensor waits for them. Devices and tensors can be
/// shared between threads, and one thread's waiting doesn't stop another's launches.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// println!("running on {device}");
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    /// The back end's, where it can be read without the lock.
    info: Info,
    can_block: bool,
    optimize: bool,
    is_strict: bool,
    /// Each is an `Arc`.
    kernels: RwLock<FxHashMap<CacheKey, Box<Erased>>>,
    state: Mutex<State>,
    dropped: Mutex<Vec<memory::Dropped>>,
}

struct State {
    backend: Box<dyn Backend>,
    ledger: Ledger,
    shared: sharing::Registry,
    profiler: profile::Profiler,
}

impl Device {
    /// The first that works of [`cuda`](Self::cuda), [`gpu`](Self::gpu), [`native`](Self::native)
    /// and [`cpu`](Self::cpu). The native device goes before a driver that itself runs on the CPU.
    /// It logs its choice, and if that is no GPU, a warning that says why.
    ///
    /// `TENSOR_CORE_DEVICE=cuda`, `gpu`, `native` or `cpu` forces the choice, and `cuda:1` picks
    /// from the [`list`](Self::list).
    pub fn auto() -> Result<Self> {
        Self::builder().auto()
    }

    /// An NVIDIA card, through CUDA. It needs this crate's feature `cuda`, a card of `sm_75` or
    /// later, and NVIDIA's driver, but no toolkit.
    ///
    /// ```
    /// match tensor_core::Device::cuda() {
    ///     Ok(device) => println!("running on {device}"),
    ///     Err(reason) => println!("{reason}"),
    /// }
    /// ```
    pub fn cuda() -> Result<Self> {
        Self::builder().cuda()
    }

    /// The machine's devices: cards, adapters, and then the CPU's. One card may be there
    /// both through CUDA and through wgpu.
    ///
    /// ```
    /// for listed in tensor_core::Device::list() {
    ///     println!("{listed}");
    /// }
    /// ```
    pub fn list() -> Vec<ListedDevice> {
        builder::list()
    }

    /// One device of the [`list`](Self::list). [`Tensor::to_device`](crate::Tensor::to_device)
    /// copies between devices.
    ///
    /// ```
    /// use tensor_core::{Device, DeviceChoice};
    ///
    /// let second_card = Device::open(DeviceChoice::Cuda(1)).or_else(|_| Device::auto())?;
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn open(choice: DeviceChoice) -> Result<Self> {
        Self::builder().open(choice)
    }

    /// The best wgpu adapter, software ones included. wgpu's own environment variables, such as
    /// `WGPU_BACKEND` and `WGPU_ADAPTER_NAME`, pick among them.
    pub fn gpu() -> Result<Self> {
        Self::builder().gpu()
    }

    /// As [`auto`](Self::auto), without blocking the task. Like all async calls here, it works on
    /// any executor. In a browser it gives WebGPU, or else the CPU device.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// # pollster::block_on(async {
    /// let device = Device::auto_async().await?;
    /// let x = Tensor::from_slice(&device, (2,), &[1, 2])?;
    /// assert_eq!(x.to_vec_async().await?, [1, 2]);
    /// # Ok::<(), tensor_core::Error>(()) }).unwrap();
    /// ```
    pub async fn auto_async() -> Result<Self> {
        Self::builder().auto_async().await
    }

    /// As [`gpu`](Self::gpu), without blocking the task.
    pub async fn gpu_async() -> Result<Self> {
        Self::builder().gpu_async().await
    }

    /// The CPU at its full speed: all cores, and their vector instructions. It needs this crate's
    /// feature `native`, and no driver. A launch runs before it returns.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// let x = Tensor::from_slice(&Device::native()?, (2,), &[1.0f32, 2.0])?;
    /// assert_eq!(ops::add(&x, &x)?.to_vec()?, [2.0, 4.0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn native() -> Result<Self> {
        Self::builder().native()
    }

    /// The CPU device, which is a slow checker. It needs no driver, and it finds races and reads of unwritten shared memory.
    pub fn cpu() -> Self {
        Self::builder().cpu()
    }

    /// Options, such as a memory limit or the features of a lesser device.
    pub fn builder() -> DeviceBuilder {
        DeviceBuilder::default()
    }

    /// Without a word on `strict`, the environment decides.
    pub(crate) fn new(backend: impl Backend, optimize: bool, strict: Option<bool>) -> Self {
        Self(Arc::new(Inner {
            info: backend.info().clone(),
            can_block: backend.can_block(),
            optimize,
            is_strict: strict.unwrap_or_else(builder::is_strict_by_default),
            kernels: RwLock::default(),
            state: Mutex::new(State {
                backend: Box::new(backend),
                ledger: Ledger::default(),
                shared: Default::default(),
                profiler: Default::default(),
            }),
            dropped: Mutex::default(),
        }))
    }

    /// The hardware and how it is reached, or `"CPU device"`.
    pub fn name(&self) -> &str {
        &self.0.info.name
    }

    /// Whether this is the [CPU device](Self::cpu) or the [native](Self::native) one.
    pub fn is_cpu(&self) -> bool {
        self.0.info.is_cpu
    }

    /// What kernels can use here.
    pub fn capabilities(&self) -> Capabilities {
        Capabilities::of(self.target())
    }

    /// Runs `work` with the device locked.
    pub(crate) fn with_backend<T>(&self, work: impl FnOnce(&mut dyn Backend) -> T) -> T {
        work(&mut *self.0.state.lock().backend)
    }

    pub(crate) fn target(&self) -> &Target {
        &self.0.info.target
    }

    pub(crate) fn is_interpreted(&self) -> bool {
        self.0.info.is_interpreted
    }

    /// Whether a thread may wait for it, as it can't for a browser's GPU.
    pub(crate) fn can_block(&self) -> bool {
        self.0.can_block
    }

    pub(crate) fn optimizes(&self) -> bool {
        self.0.optimize
    }

    pub(crate) fn is_strict(&self) -> bool {
        self.0.is_strict
    }

    /// All that a kernel's speed depends on.
    pub(crate) fn identity(&self) -> &str {
        &self.0.info.identity
    }

    /// What `make` gave for `key`, the first time that it succeeded.
    #[inline]
    pub(crate) fn cached<T: Any + Shareable>(
        &self,
        key: &CacheKey,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        if let Some(entry) = self.0.kernels.read().get(key)
            && let Some(found) = entry.downcast_ref::<Arc<T>>()
        {
            return Ok(found.clone());
        }
        let made = Arc::new(make()?);
        self.0
            .kernels
            .write()
            .insert(key.clone(), Box::new(made.clone()));
        Ok(made)
    }
}

/// Devices are equal if one is a clone of the other.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
