//! Convolution layouts that don't go together

use tensor_core::prelude::*;
use tensor_core::ops::{ChannelsFirst, ChannelsLast};

type Image = Tensor<f32, (usize, usize, usize, usize)>;

fn run(x: Image, filter: Image) -> tensor_core::Result<()> {
    ops::Conv::with_layouts(&x, &filter, (ChannelsFirst, ChannelsLast)).run().map(drop)
    //~ at (ChannelsFirst
    //~ says doesn't support the layouts
    //~ says (ChannelsLast, ChannelsLast)
    //~ mend ChannelsFirst, ChannelsLast => ChannelsLast, ChannelsFirst
}

fn main() {}
