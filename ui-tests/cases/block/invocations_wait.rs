//! A helper that waits at a barrier, in a block kernel

use tensor_core::prelude::*;

#[kernel]
fn normalise<N>(#[block(256)] y: &mut Tensor<f32, (N,)>) {
    let parts = y.load();
    y.store(parts.map(|part| part / workgroup_sum(part)));
    //~ at workgroup_sum
    //~ says a `#[block]` kernel has no invocations, barriers or subgroups
    //~ mend parts.map(|part| part / workgroup_sum(part)) => parts / parts.sum_along::<0>()
}

fn main() {}
