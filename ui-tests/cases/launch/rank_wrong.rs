//! The wrong rank

use tensor_core::prelude::*;

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run(x: Tensor<f32, (usize, usize)>, mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    copy::launch(&x, &mut y)
    //~ at &x
    //~ says argument `x` of `copy` must have rank 1, but has shape `(usize, usize)`
    //~ mend &x => &x.reshape(y.shape())?
}

fn main() {}
