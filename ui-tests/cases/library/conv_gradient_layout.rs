//! A gradient in another layout than the input's

use tensor_core::ops::{ChannelsLast, ConvFilterGradient, Gradient};
use tensor_core::prelude::*;

dims!(Batch, In = 3, Out = 8);

fn run(x: Tensor<f32, (Batch, usize, In)>, dy: Tensor<f32, (Batch, Out, usize), Gradient>) -> tensor_core::Result<()> {
    //~ mend Out, usize => usize, Out
    ConvFilterGradient::with_layouts(&x, (Out, 3, In), &dy, (ChannelsLast, ChannelsLast)).run().map(drop)
    //~ at &dy
    //~ says in the input's layout
}

fn main() {}
