//! Kernels in a crate that has the dependency under another name, and that allows no warning.

#![deny(
    warnings,
    missing_docs,
    missing_debug_implementations,
    unreachable_pub,
    unused_qualifications,
    clippy::pedantic
)]

use gpu::prelude::*;

/// The `value` of the next invocation. It waits at a barrier.
#[device_fn]
pub fn neighbour(value: f32) -> f32 {
    let mut values = Shared::<f32, 256>::new();
    values[local_id()] = value;
    barrier();
    values[(local_id() + 1) % workgroup_size()]
}

/// Whether this is the workgroup's first invocation.
#[device_fn]
pub fn is_leader() -> bool {
    local_id() == 0
}

/// Twice `value`.
#[device_fn]
pub fn doubled<T: Number>(value: T) -> T {
    value + value
}
