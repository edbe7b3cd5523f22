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

pub mod public {
    pub use super::bilinear::{ResizeGrid, resize_bilinear};
    pub use super::indexed::{gather_elements, index_add, scatter, scatter_add};
    pub use super::parts::{split, stack};
    pub use super::rearranged::{PadMode, flip, pad, resize_nearest, tile};
    pub use super::sequences::{arange, one_hot};
    pub use super::triangle::{tril, triu};
}
