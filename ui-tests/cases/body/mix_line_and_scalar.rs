//! A line times a scalar

use tensor_core::prelude::*;

#[kernel]
fn scale<N>(factor: f32, #[each] y: &mut Tensor<Line<f32, 4>, (N,)>) {
    y.write(y.read() * factor);
    //~ at *
    //~ says can't combine
    //~ says or make a line of a scalar with `.splat()`
    //~ mend factor => factor.splat()
}

fn main() {}
