//! A block over the limit

use tensor_core::prelude::*;

#[kernel]
fn double<M, N>(#[block(512, 256)] y: &mut Tensor<f32, (M, N)>) {
    //~ at block
    //~ says a block of 131072 elements, but a block holds from 1 to 65536
    //~ mend block(512, 256) => block(128, 256)
    y.store(y.load() * 2.0);
}

fn main() {}
