//! A block size of zero

use tensor_core::prelude::*;

#[kernel]
fn double<M, N>(#[block(4, 0)] y: &mut Tensor<f32, (M, N)>) {
    //~ at 0
    //~ says a block needs a size of at least 1
    //~ mend block(4, 0) => block(4, ..)
    y.store(y.load() * 2.0);
}

fn main() {}
