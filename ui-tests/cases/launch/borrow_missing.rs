//! A tensor passed by value

use tensor_core::prelude::*;

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run(x: Tensor<f32, (usize,)>, mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    copy::launch(x, &mut y)
    //~ at x
    //~ says consider borrowing
    //~ mend (x => (&x
}

fn main() {}
