//! A barrier in a loop whose length varies

use tensor_core::prelude::*;

#[kernel(workgroup = 64)]
fn blocks<N>(x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    for _ in 0..local_id() {
        //~ mend local_id() => workgroup_size()
        barrier();
        //~ at barrier
        //~ says only some invocations
    }
    y[local_id()] = x[0];
}

fn main() {}
