//! Storing a block of another element type

use tensor_core::prelude::*;

#[kernel]
fn widen<N>(x: &Tensor<f16, (N,)>, #[block(256)] y: &mut Tensor<f32, (N,)>) {
    let block = x.load(y.spans());
    y.store(block);
    //~ at block
    //~ says expected a block of `f32`
    //~ says `.cast::<f32>()`
    //~ mend block => block.cast::<f32>()
}

fn main() {}
