//! Two element types where the signature has one

use tensor_core::prelude::*;

#[kernel]
fn scale<F: Float, N>(factor: F, x: &Tensor<F, (N,)>, #[each] y: &mut Tensor<F, (N,)>) {
    y.write(factor * x[y.index()]);
}

fn run(x: Tensor<f16, (usize,)>, mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    //~ mend f16 => f32
    scale::launch(2.0, &x, &mut y)
    //~ at &mut y
    //~ says argument `y` of `scale` must hold
    //~ says as `x` does, but holds `f32`
}

fn main() {}
