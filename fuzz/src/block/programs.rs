//! The generated block kernels, in both of their forms.

use tensor_core::{Device, Result};

use super::model::{Matrix, Output};
#[cfg_attr(
    not(small_batch),
    allow(unused_imports, reason = "a batch may have no block kernels")
)]
use super::operands::{Operand, run};

/// Where the generated source is.
pub const SOURCE: &str = concat!(env!("OUT_DIR"), "/blocks.rs");

#[allow(warnings, clippy::all, reason = "random code")]
mod kernels {
    use tensor_core::block::{Block, One};
    use tensor_core::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/blocks.rs"));
}

#[allow(warnings, clippy::all, reason = "random code")]
mod models {
    use tensor_core::{bf16, f16};

    use crate::block::model::*;

    include!(concat!(env!("OUT_DIR"), "/block_models.rs"));
}

/// All that lies in the buffers of `y` and `z`.
pub type Outputs = [Vec<i32>; 2];

/// A kernel of the inputs `a`, `b` and `x`, and the outputs `y` and `z`.
pub struct Case {
    pub seed: u64,
    /// Of the block of `y`, with `None` for `..`.
    pub sizes: [Option<usize>; 2],
    pub model: fn(&Matrix, &Matrix, &Matrix, &mut Output<'_>, &mut Matrix),
    pub launch: fn(&Device, &[Operand; 5]) -> Result<Outputs>,
}

pub static CASES: &[Case] = include!(concat!(env!("OUT_DIR"), "/block_cases.rs"));
