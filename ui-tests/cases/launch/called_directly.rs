//! A kernel called as a function

use tensor_core::prelude::*;

#[kernel]
fn negate<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(-x[y.index()]);
}

fn run(x: Tensor<f32, (usize,)>, mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    negate(&x, &mut y)
    //~ at negate
    //~ says `negate` is a kernel
    //~ says add `::launch`
    //~ mend negate => negate::launch
}

fn main() {}
