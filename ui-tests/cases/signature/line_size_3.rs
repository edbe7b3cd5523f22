//! A literal line size that doesn't exist

use tensor_core::prelude::*;

#[kernel]
fn clear<N>(#[each] y: &mut Tensor<Line<f32, 3>, (N,)>) {
    //~ at 3>
    //~ says line size 3 is not supported; use 1, 2, 4 or 8
    //~ mend 3> => 4>
    y.write(0.0);
}

fn main() {}
