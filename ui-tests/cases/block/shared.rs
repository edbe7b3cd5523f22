//! `Shared` in a block kernel

use tensor_core::prelude::*;

#[kernel]
fn double<N>(#[block(256)] y: &mut Tensor<f32, (N,)>) {
    let _staged = Shared::<f32, 256>::new();
    //~ at Shared
    //~ says a `#[block]` kernel has no `Shared`
    //~ mend let _staged = Shared::<f32, 256>::new(); =>
    y.store(y.load() * 2.0);
}

fn main() {}
