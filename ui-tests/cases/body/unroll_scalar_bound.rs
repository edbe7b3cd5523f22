//! Unrolling up to a scalar argument

use tensor_core::prelude::*;

#[kernel]
fn repeat<N>(count: u32, #[each] y: &mut Tensor<f32, (N,)>) {
    #[unroll]
    //~ mend #[unroll] =>
    for _ in 0..count {
        //~ at 0..count
        //~ says `#[unroll]` needs bounds that are constant
        y.write(y.read() * 2.0);
    }
}

fn main() {}
