//! A function's name in place of a closure

use tensor_core::prelude::*;

#[device_fn]
fn half(x: f32) -> f32 {
    x / 2.0
}

#[device_fn]
fn twice(change: impl Fn(f32) -> f32, x: f32) -> f32 {
    change(change(x))
}

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(twice(half, x[y.index()]));
    //~ at half
    //~ says a function is passed as a closure
    //~ mend half => |x| half(x)
}

fn main() {}
