//! A negative axis before the first

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize, usize)>) {
    let _ = x.view().transpose::<0, -3>();
    //~ at transpose
    //~ says doesn't have both axis 0 and axis -3
    //~ mend -3 => -1
}

fn main() {}
