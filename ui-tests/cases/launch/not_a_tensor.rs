//! Host data for a tensor

use tensor_core::prelude::*;

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run(x: Vec<f32>, mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    copy::launch(&x, &mut y)
    //~ at &x
    //~ says argument `x` of `copy` is an input, and can't be `Vec<f32>`
    //~ says `Tensor::from_slice`
    //~ mend &x => &Tensor::from_slice(y.device(), y.shape(), &x)?
}

fn main() {}
