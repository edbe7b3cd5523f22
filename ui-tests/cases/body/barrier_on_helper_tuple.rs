//! A helper's barrier guarded by part of a tuple that varies

use tensor_core::prelude::*;

#[device_fn]
fn wait_inside((row, column): (u32, u32)) -> u32 {
    if row < 4 {
        barrier();
    }
    column
}

#[kernel(workgroup = 64)]
fn blocks<N>(#[tile(64)] y: &mut Tensor<f32, (N,)>) {
    y[wait_inside((local_id() / 8, local_id()))] = 0.0;
    //~ at wait_inside
    //~ says only some invocations
    //~ mend local_id() / 8 => N / 8
}

fn main() {}
