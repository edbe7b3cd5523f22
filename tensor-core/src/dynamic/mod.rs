//! Tensors and launches whose types are known only at run time, for FFI and graph runtimes.
//!
//! A [`TensorRef`] is checked once, where it is made. From there, [`TensorRef::typed`] leads back
//! to typed code, and [`DynKernel`] launches any kernel with arguments given by name.
//!
//! ```
//! use tensor_core::dynamic::{Argument, Buffer, DynKernel, RawParts, TensorRef};
//! use tensor_core::{ElementType, prelude::*};
//!
//! #[kernel]
//! fn scale<F: Float, N>(factor: F, #[each] x: &mut Tensor<F, (N,)>) {
//!     x.write(x.read() * factor);
//! }
//!
//! let bytes = [1.0f32, 2.0, 3.0].map(f32::to_le_bytes).concat();
//! let buffer = Buffer::from_bytes(&Device::auto()?, &bytes)?;
//! let x = TensorRef::from_raw_parts_mut("x", &buffer, RawParts::new(ElementType::F32, &[3]))?;
//! DynKernel::new::<scale, f32>().launch(&[Argument::scalar("factor", 2.0f32), x.into()])?;
//! assert_eq!(buffer.to_bytes()?, [2.0f32, 4.0, 6.0].map(f32::to_le_bytes).concat());
//! # Ok::<(), tensor_core::Error>(())
//! ```

mod argument;
mod buffer;
pub(crate) mod check;
mod kernel;
mod matching;
mod raw_parts;
mod shapes;
mod single;
mod tensor_ref;

pub use argument::Argument;
pub use buffer::Buffer;
pub use kernel::DynKernel;
pub use raw_parts::RawParts;
pub use tensor_ref::TensorRef;

pub use crate::error::RawProblem;
