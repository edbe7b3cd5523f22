//! A block whose rank is not its tensor's

use tensor_core::prelude::*;

#[kernel]
fn double<M, N>(#[block(64)] y: &mut Tensor<f32, (M, N)>) {
    //~ at #[block
    //~ says this block has rank 1, but `y` has shape `(M, N)`, of rank 2
    //~ mend block(64) => block(1, 64)
    y.store(y.load() * 2.0);
}

fn main() {}
