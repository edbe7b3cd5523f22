//! A strided view where lines are required

use tensor_core::prelude::*;

#[kernel]
fn copy<M, N>(x: &Tensor<Line<f32, 4>, (M, N)>, #[each] y: &mut Tensor<Line<f32, 4>, (M, N)>) {
    y.write(x[y.index()]);
}

fn run(x: Tensor<f32, (usize, usize)>, mut y: Tensor<f32, (usize, usize)>) -> tensor_core::Result<()> {
    copy::launch(&x.view().transpose::<0, 1>(), &mut y)
    //~ at &x
    //~ says argument `x` of `copy` is taken in lines, so its rows must be contiguous
    //~ says .contiguous()?
    //~ mend .view().transpose::<0, 1>() =>
}

fn main() {}
