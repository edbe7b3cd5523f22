//! A barrier guarded by shared memory

use tensor_core::prelude::*;

#[kernel(workgroup = 64)]
fn blocks<N>(x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let flags = Shared::<u32, 1>::zeroed();
    if flags[0] == 0 {
        //~ mend flags[0] => workgroup_broadcast(flags[0])
        barrier();
        //~ at barrier
        //~ says only some invocations
    }
    y[local_id()] = x[0];
}

fn main() {}
