//! A workgroup of zero

use tensor_core::prelude::*;

#[kernel(workgroup = 0)]
//~ at 0
//~ says `clear` has a workgroup size of 0, but it must be from 1 to 1024
//~ mend 0 => 64
fn clear<N>(#[each] y: &mut Tensor<f32, (N,)>) {
    y.write(0.0);
}

fn main() {}
