//! A block as a condition

use tensor_core::prelude::*;

#[kernel]
fn relu<N>(#[block(256)] y: &mut Tensor<f32, (N,)>) {
    let x = y.load();
    y.store(if x > 0.0 { x } else { x * 0.1 });
    //~ at >
    //~ says a block has many elements, so it can't be used as one number
    //~ mend if x > 0.0 { x } else { x * 0.1 } => x.map(|x| if x > 0.0 { x } else { x * 0.1 })
}

fn main() {}
