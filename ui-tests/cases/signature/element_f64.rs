//! An element type that no device stores

use tensor_core::prelude::*;

#[kernel]
fn clear<N>(#[each] y: &mut Tensor<f64, (N,)>) {
    //~ at f64
    //~ says holds `f64` as `F64`
    //~ mend f64 => f32
    y.write(0.0);
}

fn main() {}
