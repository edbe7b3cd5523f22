//! An output without a marker

use tensor_core::prelude::*;

#[kernel]
fn clear<N>(y: &mut Tensor<f32, (N,)>) {
    //~ at y
    //~ says output `y` needs a marker
    //~ mend (y => (#[each] y
    y.write(0.0);
}

fn main() {}
