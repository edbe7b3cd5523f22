//! Quantised rows that are not whole blocks

use tensor_core::prelude::*;
use tensor_core::quantized::{Q8_0, Quantized};

dims!(Out, In = 48);

fn run(x: &Tensor<f32, (Out, In)>) -> tensor_core::Result<usize> {
    //~ mend (Out, In) => (In, Out)
    let weights = Quantized::<Q8_0, _>::quantize(x)?;
    //~ at Quantized
    //~ says dimension `In` is not known to be a multiple of the block size of `Q8_0`
    Ok(weights.bytes())
}

fn main() {}
