//! `&` for an output

use tensor_core::prelude::*;

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run(x: Tensor<f32, (usize,)>, y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    //~ mend y: => mut y:
    copy::launch(&x, &y)
    //~ at &y
    //~ says types differ in mutability
    //~ says y: &mut Tensor
    //~ mend &y => &mut y
}

fn main() {}
