//! A field that no checkpoint can fill

use tensor_core::{io::Load, prelude::*};

#[derive(Load)]
struct Norm {
    gain: Tensor<f32, (usize,)>,
    epsilon: f32,
    //~ at f32
    //~ says can't be loaded from a checkpoint
    //~ mend f32 => Tensor<f32, ()>
}

fn main() {}
