//! A filter's shape that doesn't fit the input, in a gradient

use tensor_core::ops::{ConvFilterGradient, Gradient};
use tensor_core::prelude::*;

dims!(Batch, In = 3, Out = 8);

fn run(x: Tensor<f32, (Batch, In, usize)>, dy: Tensor<f32, (Batch, Out, usize), Gradient>) -> tensor_core::Result<()> {
    ConvFilterGradient::new(&x, (In, Out, 3), &dy).run().map(drop)
    //~ at (In, Out
    //~ says doesn't fit an input
    //~ mend In, Out => Out, In
}

fn main() {}
