//! Shift and axis swapped in `roll`

use tensor_core::prelude::*;
use tensor_core::Axis;

fn run(x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    ops::roll(&x, Axis::<0>, 3).map(drop)
    //~ at Axis
    //~ says expected the shift first
    //~ mend Axis::<0>, 3 => 3, Axis::<0>
}

fn main() {}
