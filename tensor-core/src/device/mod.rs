//! Devices: where tensors live and kernels run.

mod builder;
mod capabilities;
mod dispatch;
mod ledger;
mod memory;
mod profile;
mod sharing;
mod storage;
mod waiting;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

pub use builder::DeviceBuilder;
pub use capabilities::Capabilities;
pub(crate) use dispatch::{Binding, Executable};
pub use memory::MemoryUsage;
pub use profile::{KernelTime, Profile};
pub(crate) use storage::{Storage, no_wgpu};

use crate::backend::wgpu::{Abilities, Compiler, Gpu};
use crate::error::Result;
use ledger::Ledger;

/// Tells one specialisation of a kernel from all others.
pub(crate) type CacheKey = (std::any::TypeId, smallvec::SmallVec<[u32; 12]>);

/// A GPU, or the built-in CPU device. Clones share it.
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
    abilities: Abilities,
    optimize: bool,
    /// `None` on the CPU device.
    compiler: Option<Compiler>,
    kernels: RwLock<FxHashMap<CacheKey, Arc<dyn Any + Send + Sync>>>,
    state: Mutex<State>,
    dropped: Mutex<Vec<memory::Dropped>>,
}

struct State {
    gpu: Option<Gpu>,
    ledger: Ledger,
    shared: sharing::Registry,
    profiler: profile::Profiler,
}

impl Device {
    /// A GPU if there is one, else the CPU device. It logs which.
    ///
    /// `TENSOR_CORE_DEVICE=gpu` or `cpu` forces the choice.
    pub fn auto() -> Result<Self> {
        Self::builder().auto()
    }

    /// The best wgpu adapter, software ones included. wgpu's own environment variables, such as
    /// `WGPU_BACKEND` and `WGPU_ADAPTER_NAME`, pick among them.
    pub fn gpu() -> Result<Self> {
        Self::builder().gpu()
    }

    /// As [`auto`](Self::auto), without blocking the task. Like all async calls here, it works on
    /// any executor.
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

    /// The CPU device. It needs no driver, and it finds races and reads of unwritten shared memory.
    pub fn cpu() -> Self {
        Self::builder().cpu()
    }

    /// Options, such as a memory limit or the features of a lesser device.
    pub fn builder() -> DeviceBuilder {
        DeviceBuilder::default()
    }

    pub(crate) fn new(gpu: Option<Gpu>, abilities: Abilities, optimize: bool) -> Self {
        let compiler = gpu.as_ref().map(Gpu::compiler);
        Self(Arc::new(Inner {
            abilities,
            optimize,
            compiler,
            kernels: RwLock::default(),
            state: Mutex::new(State {
                gpu,
                ledger: Ledger::default(),
                shared: Default::default(),
                profiler: Default::default(),
            }),
            dropped: Mutex::default(),
        }))
    }

    /// The adapter's name and backend, or `"CPU device"`.
    pub fn name(&self) -> &str {
        &self.0.abilities.name
    }

    /// Whether this is the built-in CPU device.
    pub fn is_cpu(&self) -> bool {
        self.0.compiler.is_none()
    }

    /// What kernels can use here.
    pub fn capabilities(&self) -> Capabilities {
        Capabilities::of(&self.0.abilities)
    }

    /// What `look` finds, unless this is the CPU device.
    pub(crate) fn with_gpu<T>(&self, look: impl FnOnce(&Gpu) -> T) -> Option<T> {
        self.0.state.lock().gpu.as_ref().map(look)
    }

    pub(crate) fn abilities(&self) -> &Abilities {
        &self.0.abilities
    }

    /// What `make` gave for `key`, the first time that it succeeded.
    #[inline]
    pub(crate) fn cached<T: Any + Send + Sync>(
        &self,
        key: &CacheKey,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        if let Some(Ok(found)) = self.0.kernels.read().get(key).cloned().map(Arc::downcast) {
            return Ok(found);
        }
        let made = Arc::new(make()?);
        self.0.kernels.write().insert(key.clone(), made.clone());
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
