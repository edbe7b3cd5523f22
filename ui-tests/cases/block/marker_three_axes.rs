//! A block of three axes

use tensor_core::prelude::*;

#[kernel]
fn double<B, M, N>(#[block(2, 16, 16)] y: &mut Tensor<f32, (B, M, N)>) {
    //~ at #[block
    //~ says a block has at most two axes, but this has 3
    //~ mend block(2, 16, 16) => block(1, 16, 16)
    y.store(y.load() * 2.0);
}

fn main() {}
