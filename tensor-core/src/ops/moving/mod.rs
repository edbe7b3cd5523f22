//! Ops that move elements, or make them from their indices.

mod accumulate;
mod axes;
mod bilinear;
mod indexed;
mod indices;
mod parts;
mod rearranged;
mod remap;
mod sequences;
mod triangle;

pub(super) use axes::AxisList;
pub use bilinear::{ResizeGrid, resize_bilinear};
pub use indexed::{gather_elements, index_add, scatter, scatter_add};
pub use parts::{split, stack};
pub use rearranged::{PadMode, flip, pad, resize_nearest, tile};
pub use sequences::{arange, one_hot};
pub(super) use triangle::Matrices;
pub use triangle::{tril, triu};
