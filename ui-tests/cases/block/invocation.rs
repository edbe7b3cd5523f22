//! `local_id`, a barrier or a subgroup call in a block kernel

use tensor_core::prelude::*;

#[kernel]
fn number<N>(#[block(256)] y: &mut Tensor<u32, (N,)>) {
    y.store(y.load() + local_id());
    //~ at local_id
    //~ says a `#[block]` kernel has no invocations, barriers or subgroups
    //~ mend y.load() + local_id() => y.load().map_indexed(|old, (i,)| old + i)
}

fn main() {}
