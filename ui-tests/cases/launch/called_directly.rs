//! A kernel called as a function

use tensor_core::prelude::*;

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run(x: Tensor<f32, (usize,)>, mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    copy(&x, &mut y)
    //~ at copy
    //~ says `copy`
    //~ mend copy => copy::launch
}

fn main() {}
