//! Generic code with an unbounded dimension

use tensor_core::prelude::*;

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run<S>(x: Tensor<f32, (S,)>, mut y: Tensor<f32, (S,)>) -> tensor_core::Result<()> {
    //~ mend <S> => <S: Dim>
    copy::launch(&x, &mut y)
    //~ at &x
    //~ says argument `x` of `copy`
    //~ says `Dim`
}

fn main() {}
