//! A scalar as the argument of a line's method

use tensor_core::prelude::*;

#[kernel]
fn at_least<N>(low: f32, #[each] y: &mut Tensor<Line<f32, 4>, (N,)>) {
    let doubled = y.read() * 2.0;
    y.write(doubled.max(low));
    //~ at low
    //~ says found `f32`
    //~ says .splat()
    //~ mend low => low.splat()
}

fn main() {}
