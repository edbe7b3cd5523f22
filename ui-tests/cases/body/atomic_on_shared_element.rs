//! An atomic on an item of shared memory

use tensor_core::prelude::*;

#[kernel(workgroup = 64)]
fn count<N>(#[tile(64)] y: &mut Tensor<u32, (N,)>) {
    let mut counts = Shared::<u32, 2>::zeroed();
    y[local_id()] = counts[0].fetch_add(1);
    //~ at fetch_add
    //~ says counts.fetch_add(0, value)
    //~ mend [0].fetch_add( => .fetch_add(0,
}

fn main() {}
