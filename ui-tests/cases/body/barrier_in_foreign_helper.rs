//! A barrier inside a helper from another crate

use tensor_core::prelude::*;

#[kernel(workgroup = 64)]
fn blocks<N>(x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    if downstream::is_leader() {
        //~ mend downstream::is_leader() => downstream::doubled(N) > 64
        y[local_id()] = downstream::neighbour(x[0]);
        //~ at neighbour
        //~ says only some invocations
    }
}

fn main() {}
