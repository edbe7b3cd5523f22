//! Layouts that a convolution's gradient doesn't support

use tensor_core::ops::{ChannelsFirst, ChannelsLast, ConvInputGradient, Gradient};
use tensor_core::prelude::*;

type Signal<R = Plain> = Tensor<f32, (usize, usize, usize), R>;

fn run(x: Signal, filter: Signal, dy: Signal<Gradient>) -> tensor_core::Result<()> {
    ConvInputGradient::with_layouts(x.shape(), &filter, &dy, (ChannelsFirst, ChannelsLast)).run().map(drop)
    //~ at (ChannelsFirst
    //~ says doesn't support the layouts
    //~ mend ChannelsFirst, ChannelsLast => ChannelsLast, ChannelsFirst
}

fn main() {}
