//! Assigning a scalar to a tensor of lines

use tensor_core::prelude::*;

#[kernel(workgroup = 16)]
fn fill<F: Float, N>(value: F, #[tile(64)] y: &mut Tensor<Line<F, 4>, (N,)>) {
    y[local_id()] = value;
    //~ at value
    //~ says .splat()
    //~ mend value => value.splat()
}

fn main() {}
