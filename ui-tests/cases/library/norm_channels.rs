//! A norm's gain along the wrong axis

use tensor_core::prelude::*;

dims!(Batch, Channels, Width);

fn run(x: Tensor<f32, (Batch, Channels, Width)>, gain: Tensor<f32, (Channels,)>) -> tensor_core::Result<()> {
    ops::batch_norm_training(&x, Axis::<2>, &gain, &gain, 1e-5)?;
    //~ at &gain, 1e-5
    //~ says needs a value for each channel
    //~ mend 2 => 1
    Ok(())
}

fn main() {}
