//! Matrices of weights in GGUF's quantised formats.
//!
//! A [`Quantized`] holds small integers and their scales together. It is made from floats, from
//! GGUF's blocks or by a [`Loader`](crate::io::Loader), and a kernel takes it as one argument.
//!
//! ```
//! use tensor_core::prelude::*;
//! use tensor_core::quantized::{Q8_0, Quantized};
//!
//! dims!(Vocab, Hidden = 64);
//! let device = Device::auto()?;
//! let floats = Tensor::from_fn(&device, (Vocab(3), Hidden), |(row, _)| 127.0 * row as f32)?;
//! let table = Quantized::<Q8_0, _>::quantize(&floats)?;
//! assert_eq!(table.bytes(), 3 * 2 * 34);
//!
//! let rows: Tensor<f32, (usize, Hidden)> = table.gather(&Tensor::from_slice(&device, (1,), &[2u32])?)?;
//! assert_eq!(rows.to_vec()?, [254.0; 64]);
//! # Ok::<(), tensor_core::Error>(())
//! ```
//!
//! The guide is `docs/quantized.md`, which comes with this crate's source.

mod blocks;
mod dequantize;
mod format;
mod matrix;
mod planes;
mod quantize;
mod run;

pub(crate) use blocks::PIECE_BYTES;
pub(crate) use format::{FixedWidth, Kind};
pub use format::{Format, Q4_0, Q4_K, Q6_K, Q8_0, WholeBlocks, Writable};
pub use matrix::Quantized;
pub(crate) use planes::Planes;
pub use run::{Activations, Run};
