//! Writing to an input

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    x[y.index()] = 0.0;
    //~ at x[
    //~ says `x` is an input of `map`
    //~ mend x[y.index()] = 0.0 => y.write(x[y.index()])
}

fn main() {}
