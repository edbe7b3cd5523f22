//! Two dimension names where the signature has one

use tensor_core::prelude::*;

dims!(Batch, Seq);

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run(x: Tensor<f32, (Batch,)>, mut y: Tensor<f32, (Seq,)>) -> tensor_core::Result<()> {
    copy::launch(&x, &mut y)
    //~ at &mut y
    //~ says axis 0 of argument `y` of `copy` must be `Batch`, as `N` is in `x`, but is `Seq`
    //~ mend &x => &x.with_dims::<(Seq,)>()?
}

fn main() {}
