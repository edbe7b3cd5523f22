//! A slice as a parameter

use tensor_core::prelude::*;

#[kernel]
fn copy<N>(x: &[f32], #[each] y: &mut Tensor<f32, (N,)>) {
    //~ at &[f32]
    //~ says a slice can't reach a device
    //~ mend [f32] => Tensor<f32, (N,)>
    y.write(x[y.index()]);
}

fn main() {}
