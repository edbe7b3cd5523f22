//! An integer literal for a float

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()] * 2);
    //~ at 2
    //~ says expected `f32`, found an integer literal
    //~ mend 2 => 2.0
}

fn main() {}
