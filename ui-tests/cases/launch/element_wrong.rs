//! The wrong element type

use tensor_core::prelude::*;

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run(x: Tensor<f16, (usize,)>, mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    //~ mend f16 => f32
    copy::launch(&x, &mut y)
    //~ at &x
    //~ says argument `x` of `copy` must hold `f32`, but holds
    //~ says cast
}

fn main() {}
