//! A macro

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(dbg!(x[y.index()]));
    //~ at dbg
    //~ says kernels don't support the macro `dbg!`
    //~ mend dbg!(x[y.index()]) => x[y.index()]
}

fn main() {}
