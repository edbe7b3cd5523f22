//! A helper that takes an output as a `Tensor`

use tensor_core::prelude::*;

#[device_fn]
fn clear<N>(y: &mut Tensor<f32, (N,)>) {
    //~ at Tensor
    //~ says `&mut Each<E, S>`
    //~ mend Tensor => Each
    y.write(0.0);
}

fn main() {}
