//! An op's axis out of range

use tensor_core::prelude::*;
use tensor_core::Axis;

fn run(x: Tensor<f32, (usize, usize)>) -> tensor_core::Result<()> {
    ops::sum(&x, Axis::<2>).map(drop)
    //~ at Axis
    //~ says is not an axis of shape
    //~ mend 2 => 1
}

fn main() {}
