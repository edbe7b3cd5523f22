//! A barrier after an early exit

use tensor_core::prelude::*;

#[kernel(workgroup = 64)]
fn blocks<N>(x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let (start,) = y.origin();
    if start + local_id() >= N {
        //~ mend start + local_id() => start
        return;
    }
    barrier();
    //~ at barrier
    //~ says only some invocations
    y[local_id()] = x[0];
}

fn main() {}
