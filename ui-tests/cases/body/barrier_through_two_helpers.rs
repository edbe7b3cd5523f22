//! A varying argument that guards a barrier two helpers down

use tensor_core::prelude::*;

#[device_fn]
fn wait(times: u32) {
    for _ in 0..times {
        barrier();
    }
}

#[device_fn]
fn wait_twice(times: u32) {
    wait(2 * times);
}

#[kernel(workgroup = 64)]
fn blocks<N>(x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    wait_twice(local_id());
    //~ at wait_twice
    //~ says only some invocations
    //~ mend local_id() => 1
    y[local_id()] = x[0];
}

fn main() {}
