//! A trait object

use tensor_core::prelude::*;

#[device_fn]
fn twice(change: &dyn Fn(f32) -> f32, x: f32) -> f32 {
    //~ at dyn
    //~ says kernels have no `dyn`
    //~ mend dyn => impl
    change(change(x))
}

fn main() {}
