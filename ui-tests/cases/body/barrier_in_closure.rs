//! A barrier in a closure

use tensor_core::prelude::*;

#[kernel(workgroup = 64)]
fn share<N>(#[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let share = |part: f32| part / workgroup_sum(part);
    //~ at workgroup_sum
    //~ says a closure can't wait at a barrier
    //~ mend let share = |part: f32| part / workgroup_sum(part); => let all = workgroup_sum(y[local_id()]); let share = |part: f32| part / all;
    y[local_id()] = share(y[local_id()]);
}

fn main() {}
