//! Quantising to a format that is only read

use tensor_core::prelude::*;
use tensor_core::quantized::{self, Quantized};

fn run(x: &Tensor<f32, (usize, usize)>) -> tensor_core::Result<usize> {
    let weights = Quantized::<quantized::Q6_K, _>::quantize(x)?;
    //~ at Quantized
    //~ says floats can't be quantised to `Q6_K`
    //~ mend Q6_K => Q8_0
    Ok(weights.bytes())
}

fn main() {}
