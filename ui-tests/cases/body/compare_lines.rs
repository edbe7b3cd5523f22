//! Comparing lines with an operator

use tensor_core::prelude::*;

#[kernel]
fn leaky<N>(#[each] y: &mut Tensor<Line<f32, 4>, (N,)>) {
    let x = y.read();
    y.write(if x > 0.0 { x } else { x * 0.1 });
    //~ at >
    //~ says select(a.lanes_gt(b), then, otherwise)
    //~ mend if x > 0.0 { x } else { x * 0.1 } => select(x.lanes_gt(0.0), x, x * 0.1)
}

fn main() {}
