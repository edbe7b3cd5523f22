//! A barrier in an `#[each]` kernel

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    barrier();
    //~ at barrier
    //~ says an `#[each]` kernel can't wait at a barrier
    //~ mend barrier(); =>
    y.write(x[y.index()]);
}

fn main() {}
