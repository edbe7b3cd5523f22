//! A scalar and a tensor swapped, after rustc's suggestion to borrow

use tensor_core::prelude::*;

#[kernel]
fn scale<F: Float, N>(factor: F, x: &Tensor<F, (N,)>, #[each] y: &mut Tensor<F, (N,)>) {
    y.write(factor * x[y.index()]);
}

fn run(x: Tensor<f32, (usize,)>, mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    scale::launch(&x, &2.0, &mut y)
    //~ at &2.0
    //~ says argument `x` of `scale`
    //~ says swapped with a scalar
    //~ mend &x, &2.0 => 2.0, &x
}

fn main() {}
