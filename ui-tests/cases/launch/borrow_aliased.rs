//! One tensor as both input and output

use tensor_core::prelude::*;

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run(mut x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    //~ mend mut x: => x: Tensor<f32, (usize,)>, mut y:
    copy::launch(&x, &mut x)
    //~ at &mut x
    //~ says cannot borrow `x` as mutable
    //~ mend &mut x => &mut y
}

fn main() {}
