//! Parts with different dimensions

use tensor_core::prelude::*;

dims!(Seq, Head, Hidden);

fn run(cache: Tensor<f32, (Seq, Head)>, next: Tensor<f32, (Seq, Hidden)>) -> tensor_core::Result<()> {
    //~ mend Hidden => Head
    ops::concat_tuple((cache.slice::<0>(..7)?, &next), Axis::<0>).map(drop)
    //~ at Axis
    //~ says the parts must have the same dimensions
}

fn main() {}
