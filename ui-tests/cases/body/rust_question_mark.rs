//! The `?` operator

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]?);
    //~ at ?
    //~ says kernels don't support `?`
    //~ mend ? =>
}

fn main() {}
