//! A convolution's input swapped with the gradient of its result

use tensor_core::ops::{ConvFilterGradient, Gradient};
use tensor_core::prelude::*;

dims!(Batch, In = 3, Out = 8);

fn run(x: Tensor<f32, (Batch, In, usize)>, dy: Tensor<f32, (Batch, Out, usize), Gradient>) -> tensor_core::Result<()> {
    ConvFilterGradient::new(&dy, (Out, In, 3), &x).run().map(drop)
    //~ at &x
    //~ says must have role `Gradient`
    //~ says swapped
    //~ mend &dy, (Out, In, 3), &x => &x, (Out, In, 3), &dy
}

fn main() {}
