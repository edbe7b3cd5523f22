//! Another language's suffix

use tensor_core::prelude::*;

#[kernel]
fn halve<N>(#[each] y: &mut Tensor<f32, (N,)>) {
    y.write(y.read() * 0.5f);
    //~ at 0.5f
    //~ says leave it out
    //~ mend 0.5f => 0.5
}

fn main() {}
