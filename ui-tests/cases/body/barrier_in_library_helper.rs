//! A workgroup reduction under a branch

use tensor_core::prelude::*;

#[kernel(workgroup = 64)]
fn blocks<N>(x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    if local_id() == 0 {
        //~ mend local_id() == 0 => x[0] > 0.0
        y[local_id()] = workgroup_sum(x[0]);
        //~ at workgroup_sum
        //~ says only some invocations
    }
}

fn main() {}
