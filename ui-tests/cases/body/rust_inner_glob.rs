//! A glob import in an inner block

use tensor_core::prelude::*;

#[kernel]
fn turn<N>(#[each] y: &mut Tensor<f32, (N,)>) {
    if y.read() < 0.0 {
        use std::f32::consts::*;
        //~ at *
        //~ says list the names
        //~ mend * => TAU
        y.write(y.read() + TAU);
    }
}

fn main() {}
