//! Random functions of a few numbers, compared with the same source as plain Rust.

mod compare;
mod programs;

pub use compare::{catch_panics_of_programs, compare};
pub use programs::CASES;
