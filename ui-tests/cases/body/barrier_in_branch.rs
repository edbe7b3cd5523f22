//! A barrier under a branch

use tensor_core::prelude::*;

#[kernel(workgroup = 64)]
fn blocks<N>(x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    if local_id() < 32 {
        //~ mend local_id() < 32 => N > 32
        barrier();
        //~ at barrier
        //~ says only some invocations of the workgroup would reach this barrier
    }
    y[local_id()] = x[0];
}

fn main() {}
