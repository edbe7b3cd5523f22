//! Input channels that differ from the filter's

use tensor_core::prelude::*;

dims!(Batch, Rgb = 3, Grey = 1, Features);

fn run(x: Tensor<f32, (Batch, Rgb, usize, usize)>, filter: Tensor<f32, (Features, Grey, usize, usize)>) -> tensor_core::Result<()> {
    //~ mend Grey => Rgb
    ops::Conv::new(&x, &filter).run().map(drop)
    //~ at &x
    //~ says doesn't fit an input
    //~ says input channels
}

fn main() {}
