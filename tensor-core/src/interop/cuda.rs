//! Kernels on your own CUDA context and stream, and tensors in your own CUDA code, with no copies.
//!
//! Handles are raw, so they pass to and from any crate that speaks to the driver. A device works on
//! one stream, and launches are sent at once. Queue your own work on that stream and it keeps its
//! place among them; with any other stream, wait before you hand memory over.
//!
//! ```
//! use tensor_core::interop::cuda;
//! use tensor_core::prelude::*;
//!
//! # if Device::cuda().is_err() { println!("this needs CUDA"); return Ok(()); }
//! let device = Device::cuda()?;
//! let x = Tensor::from_slice(&device, (4,), &[1, 2, 3, 4])?;
//! let pointer: u64 = cuda::lend(&x)?;
//! // SAFETY: `x` outlives `square`.
//! let square = unsafe { cuda::wrap::<i32, _>(&device, (2, 2), pointer) }?;
//! assert_eq!(ops::add(&square, &square)?.to_vec()?, [2, 4, 6, 8]);
//! # Ok::<(), tensor_core::Error>(())
//! ```

use std::any::Any;
use std::ffi::c_void;

use crate::backend::Backend;
use crate::backend::cuda::{Cuda, Handle, attach};
use crate::background::Waiting;
use crate::device::{Device, Storage};
use crate::element::Element;
use crate::error::{Error, Result};
use crate::shape::Shape;
use crate::tensor::{Tensor, byte_count};

/// The context and the stream that a device works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handles {
    /// A `CUcontext`.
    pub context: *mut c_void,
    /// A `CUstream` of that context, or null for its default stream.
    pub stream: *mut c_void,
}

/// A [`Device`] that runs kernels on your context and stream. It leaves each thread's current
/// context as it finds it.
///
/// # Safety
///
/// The handles are the driver's, and outlive the device and all of its tensors.
pub unsafe fn device(handles: Handles) -> Result<Device> {
    let [context, stream] =
        [handles.context, handles.stream].map(|raw| Handle(raw.expose_provenance()));
    // SAFETY: the caller vouches for them.
    Ok(Device::new(unsafe { attach(context, stream) }?, true, None))
}

/// The context and the stream behind `device`, which last as long as it does.
///
/// A device that tensor-core opened is on its card's primary context.
pub fn handles(device: &Device) -> Result<Handles> {
    let (context, stream) = device.with_backend(|backend| {
        as_cuda(backend, "interop::cuda::handles").map(|cuda| cuda.handles())
    })?;
    let [context, stream] =
        [context, stream].map(|handle| std::ptr::with_exposed_provenance_mut(handle.0));
    Ok(Handles { context, stream })
}

/// A tensor over the row-major elements at `pointer`, a `CUdeviceptr`. The memory stays yours.
///
/// It is an error if the driver knows of no such allocation on the device's card, or of a shorter
/// one. A pointer that is not a multiple of 16 costs speed, since it is read element by element.
/// Tensors that start at one address count as one, so they can't be an output and another argument
/// of one launch. Any other overlap with a live tensor is an error.
///
/// # Safety
///
/// The memory stays allocated until the tensor is dropped and the stream has done its launches. The
/// tensor may write all of it, so meanwhile nothing uses it that is not ordered with that stream.
pub unsafe fn wrap<E: Element, S: Shape>(
    device: &Device,
    shape: S,
    pointer: u64,
) -> Result<Tensor<E, S>> {
    let bytes = byte_count::<E>(shape)?;
    let storage = Storage::wrap(device, bytes, |backend| {
        as_cuda(backend, "interop::cuda::wrap")?.wrap(pointer, bytes as u64, align_of::<E>() as u64)
    })?;
    Ok(Tensor::from_storage(storage, shape))
}

/// The `CUdeviceptr` of `tensor`'s row-major elements, or 0 if it has none.
///
/// It is good until the tensor is dropped. After that, later work on the device's stream may reuse
/// the memory. Lending may wait for the GPU, and if a fault has reached the tensor, this is that
/// fault. Your code can't see later ones, so ask [`Device::check`] now and then.
pub fn lend<E, S, R>(tensor: &Tensor<E, S, R>) -> Result<u64> {
    pollster::block_on(tensor.storage.lend(Waiting::Here, |backend, allocation| {
        as_cuda(backend, "interop::cuda::lend")?.lend(allocation)
    }))
}

fn as_cuda<'a>(backend: &'a mut dyn Backend, op: &'static str) -> Result<&'a mut Cuda> {
    let problem = format!("the {} is not a CUDA device", backend.info().name);
    (backend as &mut dyn Any)
        .downcast_mut()
        .ok_or(Error::InvalidArgument {
            op,
            problem,
            fix: "use a device from `interop::cuda::device` or `Device::cuda`",
        })
}
