//! A workgroup over the limit

use tensor_core::prelude::*;

const SIDE: usize = 64;
//~ mend 64 => 16

#[kernel(workgroup = SIDE * SIDE)]
//~ at SIDE
//~ says `clear` has a workgroup size of 4096, but it must be from 1 to 1024
fn clear<N>(#[each] y: &mut Tensor<f32, (N,)>) {
    y.write(0.0);
}

fn main() {}
