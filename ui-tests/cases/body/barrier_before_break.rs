//! A barrier in a loop that some leave early

use tensor_core::prelude::*;

#[kernel(workgroup = 64)]
fn blocks<N>(x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    for step in 0..64 {
        barrier();
        //~ at barrier
        //~ says only some invocations
        if step == local_id() {
            //~ mend step == local_id() => workgroup_any(step == local_id())
            break;
        }
    }
    y[local_id()] = x[0];
}

fn main() {}
