//! Ready-made operations, written in the public kernel language.

mod elementwise;
mod gather;
mod operand;
mod reduce;
mod walk;

pub use elementwise::*;
pub use gather::{gather, index_select};
pub use operand::{Mask, SameElement};
pub use reduce::{argmax, argmin, max, mean, min, sum};
