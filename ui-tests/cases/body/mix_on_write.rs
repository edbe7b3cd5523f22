//! Writing another element type

use tensor_core::prelude::*;

#[kernel]
fn convert<N>(x: &Tensor<i32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
    //~ at x[
    //~ says expected `f32`, found `i32`
    //~ mend ()] => ()] as f32
}

fn main() {}
