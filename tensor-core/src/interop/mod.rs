//! Kernels on your own wgpu device, and tensors in your own wgpu passes, with no copies.
//!
//! Launches are queued. Call [`Device::flush`] before you submit or write anything that must come
//! after them. Whatever you have submitted already comes before any later launch.
//!
//! The types here are those of wgpu 31. wgpu may run your callbacks inside our calls: they may drop
//! tensors, but any other use of a tensor or its [`Device`] can deadlock there. `docs/interop.md`,
//! which comes with this crate's source, has the rest. With the feature `cuda`, the module `cuda`
//! does the same for CUDA.
//!
//! ```
//! use tensor_core::interop::{self, wgpu};
//! use tensor_core::prelude::*;
//!
//! # if Device::gpu().is_err() { println!("this needs a GPU"); return Ok(()); }
//! let device = Device::gpu()?;
//! let (_, queue) = interop::handles(&device)?;
//! let x = Tensor::<u8, _>::zeros(&device, (4,))?;
//! let buffer: wgpu::Buffer = interop::lend(&x)?;
//! queue.write_buffer(&buffer, 0, &[1, 2, 3, 4]);
//! assert_eq!(x.to_vec()?, [1, 2, 3, 4]);
//! # Ok::<(), tensor_core::Error>(())
//! ```

#[cfg(feature = "cuda")]
pub mod cuda;

/// The version of wgpu that this module's types come from.
#[cfg(doc)]
pub use wgpu;

// Seeing wgpu's and naga's names, rustc would spell out the path of every namesake in its errors.
#[cfg(not(doc))]
#[doc(hidden)]
pub mod wgpu {
    pub use ::wgpu::*;
}

use std::any::Any;

use crate::backend::Backend;
use crate::backend::wgpu::{self as gpu, Gpu};
use crate::background::Waiting;
use crate::device::{Device, Storage};
use crate::element::Element;
use crate::error::{Error, Result, block_on};
use crate::shape::Shape;
use crate::tensor::{Tensor, byte_count};

/// The features and limits that kernels gain from, as far as `adapter` has them.
///
/// Add your own, and pass it to `request_device`. None of it is required: ops fall back, and a kernel
/// that needs what a device lacks gives an error that names it.
pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    gpu::device_descriptor(adapter)
}

/// A [`Device`] that runs kernels on your wgpu device and queue.
///
/// Your error handler and device-lost callback stay in place, and never see an error of ours.
///
/// ```
/// use tensor_core::interop::{self, wgpu};
///
/// # if tensor_core::Device::gpu().is_err() { println!("this needs a GPU"); return Ok(()); }
/// # pollster::block_on(async {
/// let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
/// let (wgpu_device, queue) = adapter.request_device(&interop::device_descriptor(&adapter)).await?;
/// let device = interop::device(&adapter, &wgpu_device, &queue)?;
/// assert!(!device.is_cpu());
/// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn device(
    adapter: &wgpu::Adapter,
    device: &wgpu::Device,
    queue: &wgpu::Queue,
) -> Result<Device> {
    Ok(Device::new(
        gpu::attach(adapter, device, queue)?,
        true,
        None,
    ))
}

/// The wgpu device and queue behind `device`. Only a device of wgpu has them.
///
/// On a device that tensor-core opened, a wgpu error that you leave uncaptured loses the device.
pub fn handles(device: &Device) -> Result<(wgpu::Device, wgpu::Queue)> {
    device.with_backend(|backend| Ok(as_gpu(backend, "interop::handles")?.handles()))
}

/// A tensor over the start of `buffer`, which needs the usages `STORAGE`, `COPY_SRC` and `COPY_DST`.
///
/// The tensor's last word of 4 bytes is its own; the rest of the buffer is left alone. Tensors over one
/// buffer can't be an output and another argument of one launch. Destroying the buffer while a launch
/// has yet to be submitted with it loses the [`Device`].
///
/// ```
/// use tensor_core::interop::{self, wgpu};
/// use tensor_core::prelude::*;
/// use wgpu::{BufferUsages, util::DeviceExt};
///
/// # if Device::gpu().is_err() { println!("this needs a GPU"); return Ok(()); }
/// let device = Device::gpu()?;
/// let buffer = interop::handles(&device)?.0.create_buffer_init(&wgpu::util::BufferInitDescriptor {
///     label: None,
///     contents: [1.0f32, 2.0, 3.0].map(f32::to_le_bytes).as_flattened(),
///     usage: BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
/// });
/// let x = interop::wrap::<f32, _>(&device, (3,), &buffer)?;
/// assert_eq!(ops::add(&x, &x)?.to_vec()?, [2.0, 4.0, 6.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn wrap<E: Element, S: Shape>(
    device: &Device,
    shape: S,
    buffer: &wgpu::Buffer,
) -> Result<Tensor<E, S>> {
    let bytes = byte_count::<E>(shape)?;
    let storage = Storage::wrap(device, bytes, |backend| {
        as_gpu(backend, "interop::wrap")?.wrap(buffer, bytes as u64)
    })?;
    Ok(Tensor::from_storage(storage, shape))
}

/// The buffer behind `tensor`, with the launches so far submitted.
///
/// Lending may wait for the GPU. It stays the tensor's buffer, and outlives it, so lend it once and keep
/// it. The elements are row-major from byte 0, and zeros may follow them. Its usages are `STORAGE`,
/// `VERTEX`, `INDEX`, `COPY_SRC` and `COPY_DST`, unless the tensor wraps a buffer of yours.
///
/// If a fault has reached the tensor, this is that fault. Your passes can't see later ones, so ask
/// [`Device::check`] now and then.
pub fn lend<E, S, R>(tensor: &Tensor<E, S, R>) -> Result<wgpu::Buffer> {
    block_on("lend", lend_storage(&tensor.storage, Waiting::Here))
}

/// As [`lend`], without blocking the task.
///
/// ```
/// use tensor_core::{interop, prelude::*};
///
/// # if Device::gpu().is_err() { println!("this needs a GPU"); return; }
/// # pollster::block_on(async {
/// let x = Tensor::from_slice(&Device::gpu_async().await?, (3,), &[1u8, 2, 3])?;
/// assert!(interop::lend_async(&x).await?.size() >= 4);
/// # Ok::<(), tensor_core::Error>(()) }).unwrap();
/// ```
pub async fn lend_async<E, S, R>(tensor: &Tensor<E, S, R>) -> Result<wgpu::Buffer> {
    lend_storage(&tensor.storage, Waiting::Elsewhere).await
}

async fn lend_storage(storage: &Storage, waiting: Waiting) -> Result<wgpu::Buffer> {
    let tail = storage.private_tail(waiting).await?;
    let lent = storage.lend(waiting, |backend, allocation| {
        as_gpu(backend, "interop::lend")?.lend(allocation, storage.bytes(), &tail)
    });
    lent.await
}

fn as_gpu<'a>(backend: &'a mut dyn Backend, op: &'static str) -> Result<&'a mut Gpu> {
    let problem = format!("the {} has no wgpu device or buffers", backend.info().name);
    (backend as &mut dyn Any)
        .downcast_mut()
        .ok_or(Error::InvalidArgument {
            op,
            problem,
            fix: "use a device from `interop::device` or `Device::gpu`",
        })
}
