//! Indices in an array

use tensor_core::prelude::*;

#[kernel]
fn copy<M, N>(x: &Tensor<f32, (M, N)>, #[each] y: &mut Tensor<f32, (M, N)>) {
    let (m, n) = y.index();
    y.write(x[[m, n]]);
    //~ at [m, n]
    //~ says `x[(i, j)]`
    //~ mend [m, n] => (m, n)
}

fn main() {}
