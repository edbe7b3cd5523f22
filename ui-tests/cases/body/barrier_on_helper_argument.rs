//! A helper's barrier guarded by an argument that varies

use tensor_core::prelude::*;

#[device_fn]
fn wait_if(condition: bool) {
    if condition {
        barrier();
    }
}

#[kernel(workgroup = 64)]
fn blocks<N>(x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    wait_if(local_id() < 32);
    //~ at wait_if
    //~ says only some invocations
    //~ mend local_id() => N
    y[local_id()] = x[0];
}

fn main() {}
