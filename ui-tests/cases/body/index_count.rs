//! The wrong number of indices

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[(0, 1)]);
    //~ at (0, 1)
    //~ says `x` has shape `(N,)`, so it takes 1 index, not 2
    //~ mend (0, 1) => 0
}

fn main() {}
