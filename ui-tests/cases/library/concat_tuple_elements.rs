//! Parts of different element types

use tensor_core::prelude::*;

dims!(Seq, Head = 64);

fn run(cache: Tensor<f16, (Seq, Head)>, next: Tensor<f32, (Seq, Head)>) -> tensor_core::Result<()> {
    //~ mend f32 => f16
    ops::concat_tuple((cache.slice::<0>(..7)?, &next), Axis::<0>).map(drop)
    //~ at (cache
    //~ says the parts must hold one element type
}

fn main() {}
