//! A scalar that isn't the tensors' element type

use tensor_core::prelude::*;

#[kernel]
fn scale<F: Float, N>(factor: F, x: &Tensor<F, (N,)>, #[each] y: &mut Tensor<F, (N,)>) {
    y.write(factor * x[y.index()]);
}

fn run(x: Tensor<f16, (usize,)>, mut y: Tensor<f16, (usize,)>) -> tensor_core::Result<()> {
    scale::launch(2.0, &x, &mut y)
    //~ at 2.0
    //~ says argument `factor` of `scale` must be
    //~ says from_f32
    //~ mend 2.0 => f16::from_f32(2.0)
}

fn main() {}
