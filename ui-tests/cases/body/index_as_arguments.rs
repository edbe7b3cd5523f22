//! Indices as separate arguments

use tensor_core::prelude::*;

#[kernel]
fn copy<M, N>(x: &Tensor<f32, (M, N)>, #[each] y: &mut Tensor<f32, (M, N)>) {
    let (m, n) = y.index();
    y.write(x.get_or(m, n + 1, 0.0));
    //~ at get_or
    //~ says `x.get_or((i, j), ..)`
    //~ mend m, n + 1 => (m, n + 1)
}

fn main() {}
