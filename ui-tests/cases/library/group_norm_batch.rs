//! Groups along the batch

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize, usize)>, gain: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    ops::group_norm(&x, Axis::<0>, 2, &gain, &gain, 1e-5)?;
    //~ at Axis
    //~ says can't be the axis of the channels
    //~ mend <0> => <1>
    Ok(())
}

fn main() {}
