//! Odd signatures give errors, not panics

use tensor_core::prelude::*;

#[device_fn]
fn same(x: impl Copy + use<>) -> f32 {
    //~ at use
    //~ says not allowed in bounds
    //~ mend impl Copy + use<> => f32
    let _ = x;
    1.0
}

#[kernel]
fn fill<N>(#[each] "½": &mut Tensor<f32, (N,)>) {}
//~ at "½"
//~ says mismatched types
//~ mend "½" => _y

fn main() {}
