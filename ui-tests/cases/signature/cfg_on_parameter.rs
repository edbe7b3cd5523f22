//! `#[cfg]` on a helper's parameter

use tensor_core::prelude::*;

#[device_fn]
fn doubled(#[cfg(test)] _trace: bool, x: f32) -> f32 {
    //~ at #[cfg
    //~ says only on whole items
    //~ mend #[cfg(test)] _trace => _trace
    x * 2.0
}

fn main() {}
