//! One index for two axes

use tensor_core::prelude::*;

#[kernel]
fn first<M, N>(x: &Tensor<f32, (M, N)>, #[each] y: &mut Tensor<f32, (M,)>) {
    let (m,) = y.index();
    y.write(x[m]);
    //~ at m]
    //~ says shape `(M, N)` can't be indexed by
    //~ mend [m] => [(m, 0)]
}

fn main() {}
