//! Random block kernels, compared with the same bodies over a model of blocks.

mod compare;
#[allow(dead_code, reason = "a batch uses only a part of it")]
mod model;
mod operands;
mod programs;

pub use compare::compare;
pub use programs::CASES;
