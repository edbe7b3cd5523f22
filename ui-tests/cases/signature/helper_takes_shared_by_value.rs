//! A helper that takes shared memory by value

use tensor_core::prelude::*;

#[device_fn]
fn first_two(block: SharedSlice<f32>) -> f32 {
    //~ at SharedSlice
    //~ says `&SharedSlice<f32>`
    //~ mend SharedSlice => &SharedSlice
    block[0] + block[1]
}

#[kernel(workgroup = 64)]
fn pairs<N>(#[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let block = Shared::<f32, 64>::zeroed();
    y[local_id()] = first_two(&block);
}

fn main() {}
