//! A tile past 32 bits

use tensor_core::prelude::*;

#[kernel(workgroup = 8)]
fn fill<N>(#[tile((1 << 32) + 8usize)] y: &mut Tensor<f32, (N,)>) {
    //~ at (1 << 32) + 8usize
    //~ says a tile of 4294967304 elements
    //~ mend (1 << 32) + 8usize => 8
    y[local_id()] = 1.0;
}

fn main() {}
