//! A scan that only some invocations reach

use tensor_core::lang::workgroup_inclusive_sum;
use tensor_core::prelude::*;

#[kernel]
fn rank<N>(#[tile(256)] y: &mut Tensor<u32, (N,)>) {
    if local_id() < 100 {
        //~ mend local_id() => N
        y[local_id()] = workgroup_inclusive_sum(1);
        //~ at workgroup_inclusive_sum
        //~ says barrier
    }
}

fn main() {}
