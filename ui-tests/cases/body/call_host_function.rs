//! Calling a host function

use tensor_core::prelude::*;

fn squared(x: f32) -> f32 {
    //~ mend fn => #[device_fn] fn
    x * x
}

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(squared(x[y.index()]));
    //~ at squared
    //~ says kernels can't call this function
    //~ says #[device_fn]
}

fn main() {}
