//! An element type in the turbofish

use tensor_core::prelude::*;

#[kernel]
fn scale<F: Float, N>(factor: F, x: &Tensor<F, (N,)>, #[each] y: &mut Tensor<F, (N,)>) {
    y.write(factor * x[y.index()]);
}

fn run(x: Tensor<f32, (usize,)>, mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    scale::<f32>::launch(2.0, &x, &mut y)
    //~ at scale
    //~ says remove the unnecessary generics
    //~ mend ::<f32> =>
}

fn main() {}
