//! A function for both sides calls one for kernels

use tensor_core::prelude::*;

#[device_fn]
//~ mend device_fn => device_fn(host)
fn half(x: f32) -> f32 {
    x / 2.0
}

#[device_fn(host)]
fn mean(a: f32, b: f32) -> f32 {
    half(a + b)
    //~ at half
    //~ says NeedsDeviceFnHost
}

fn main() {}
