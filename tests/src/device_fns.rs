//! Helpers that the tests' kernels call from another crate.

use tensor_core::prelude::*;

/// An operation to reduce with.
#[device_fn]
pub trait Combine {
    /// What combines with anything to leave it unchanged.
    const IDENTITY: f32;
    /// The operation.
    fn combine(a: f32, b: f32) -> f32;
}

/// Addition.
pub struct Total;

/// The maximum.
pub struct Largest;

#[device_fn]
impl Combine for Total {
    const IDENTITY: f32 = 0.0;
    fn combine(a: f32, b: f32) -> f32 {
        a + b
    }
}

#[device_fn]
impl Combine for Largest {
    const IDENTITY: f32 = f32::NEG_INFINITY;
    fn combine(a: f32, b: f32) -> f32 {
        a.max(b)
    }
}

/// Combines every lane of `line` into `total`.
#[device_fn]
pub fn accumulate<Op: Combine, const L: usize>(total: &mut f32, line: Line<f32, L>) {
    for lane in 0..L {
        *total = Op::combine(*total, line[lane]);
    }
}
