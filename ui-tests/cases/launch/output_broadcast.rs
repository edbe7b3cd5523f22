//! A broadcast view as an output

use tensor_core::prelude::*;

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run(x: Tensor<f32, (usize,)>, y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    //~ mend y: => mut y:
    copy::launch(&x, &mut y.broadcast(x.shape())?)
    //~ at &mut y
    //~ says argument `y` of `copy` is an output
    //~ says read-only
    //~ mend .broadcast(x.shape())? =>
}

fn main() {}
