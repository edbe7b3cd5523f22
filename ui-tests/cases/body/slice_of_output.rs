//! A slice of an output

use tensor_core::prelude::*;

#[kernel(workgroup = 1)]
fn clear<N>(#[tile(4)] y: &mut Tensor<f32, (N,)>) {
    y[0..4].fill(0.0);
    //~ at y[0..4]
    //~ says only an input of one axis can be sliced
    //~ mend y[0..4].fill(0.0) => (0..4).for_each(|i| y[i] = 0.0)
}

fn main() {}
