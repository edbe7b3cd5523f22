//! Arithmetic on a whole input

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(2.0 * x);
    //~ at x
    //~ says `x` is a whole tensor
    //~ says index it
    //~ mend * x => * x[y.index()]
}

fn main() {}
