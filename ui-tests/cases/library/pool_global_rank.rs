//! Global pooling of a tensor without spatial axes

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize, usize)>) -> tensor_core::Result<()> {
    //~ mend (usize, usize) => (usize, usize, usize)
    ops::global_average_pool(&x, ops::ChannelsFirst).map(drop)
    //~ at ops::ChannelsFirst
    //~ says can't be pooled
}

fn main() {}
