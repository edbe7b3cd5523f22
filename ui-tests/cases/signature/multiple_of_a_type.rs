//! A type as the argument of `MultipleOf`

use tensor_core::prelude::*;

#[kernel]
fn fill<N: MultipleOf<Lanes<4>>>(#[each] y: &mut Tensor<f32, (N,)>) {
    //~ at Lanes
    //~ says a constant was expected
    //~ mend Lanes<4> => 4
    y.write(1.0);
}

fn main() {}
