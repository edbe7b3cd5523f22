//! A gradient whose channels are not the filter's

use tensor_core::ops::{ConvInputGradient, Gradient};
use tensor_core::prelude::*;

dims!(Batch, In = 8, Out = 8);

fn run(filter: Tensor<f32, (Out, In, usize)>, dy: Tensor<f32, (Batch, In, usize), Gradient>) -> tensor_core::Result<()> {
    //~ mend Batch, In => Batch, Out
    ConvInputGradient::new((Batch(2), In, 9), &filter, &dy).run().map(drop)
    //~ at &dy
    //~ says doesn't fit a convolution whose result has shape `(Batch, Out, usize)`
}

fn main() {}
