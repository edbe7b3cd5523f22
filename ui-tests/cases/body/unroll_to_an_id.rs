//! Unrolling up to an invocation's number

use tensor_core::prelude::*;

#[kernel]
fn ramp<N>(#[tile(256)] y: &mut Tensor<f32, (N,)>) {
    #[unroll]
    //~ mend #[unroll] =>
    for _ in 0..local_id() {
        //~ at 0..local_id()
        //~ says `#[unroll]` needs bounds that are constant
        y[local_id()] += 1.0;
    }
}

fn main() {}
