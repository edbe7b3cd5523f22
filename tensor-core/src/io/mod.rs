//! Tensors in files, and structs of weights loaded from them.
//!
//! A file's tensors arrive as [`HostTensor`]s, which may hold types that no device stores. One
//! checked call makes a typed tensor of one, and [`Loader`] fills a whole struct from a
//! [`Checkpoint`]. The formats are behind the features `safetensors`, `npy` and `gguf`.
//!
//! ```
//! use tensor_core::io::{Checkpoint, HostTensor, Load, Loader};
//! use tensor_core::prelude::*;
//!
//! dims!(In, Out);
//!
//! #[derive(Load)]
//! struct Linear {
//!     weight: Tensor<f32, (Out, In)>,
//!     bias: Tensor<f32, (Out,)>,
//! }
//!
//! let checkpoint = Checkpoint::new([
//!     HostTensor::from_slice("weight", &[2, 3], &[0.0f32; 6])?,
//!     HostTensor::from_slice("bias", &[2], &[0.0f32; 2])?,
//! ])?;
//! let linear: Linear = Loader::new(&Device::auto()?, &checkpoint).load()?;
//! assert_eq!(linear.weight.shape(), (Out(2), In(3)));
//! # Ok::<(), tensor_core::Error>(())
//! ```

mod checkpoint;
mod data;
mod data_type;
mod floats;
#[cfg(feature = "gguf")]
mod gguf;
mod host_tensor;
#[cfg(any(feature = "gguf", feature = "npy", feature = "safetensors"))]
mod input;
mod load;
mod loader;
#[cfg(any(feature = "gguf", feature = "npy", feature = "safetensors"))]
mod memory;
#[cfg(feature = "npy")]
mod npy;
mod number;
#[cfg(any(feature = "npy", feature = "safetensors"))]
mod output;
#[cfg(any(feature = "gguf", feature = "npy", feature = "safetensors"))]
mod refusal;
#[cfg(feature = "safetensors")]
mod safetensors;
mod small_float;
mod upload;
mod walk;

pub use checkpoint::Checkpoint;
pub use data_type::DataType;
#[cfg(feature = "gguf")]
pub use gguf::{GgufValue, read_gguf};
pub use host_tensor::HostTensor;
pub use load::Load;
pub(crate) use load::hidden;
pub use loader::Loader;
#[cfg(feature = "npy")]
pub use npy::{read_npy, read_npz, write_npy};
#[cfg(feature = "safetensors")]
pub use safetensors::{read_safetensors, write_safetensors, write_safetensors_with_metadata};
/// Lets a [`Loader`] fill a struct of tensors. [The trait](trait@Load) lists the field types and the
/// `#[load(..)]` attributes.
pub use tensor_core_macros::Load;

pub use crate::error::{FileProblem, Mismatch, Mismatches};
