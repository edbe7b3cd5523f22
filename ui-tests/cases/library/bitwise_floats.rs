//! A bit operator on floats

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    ops::bitwise_not(&x)?;
    //~ at ops::bitwise_not
    //~ says `f32` is not an integer
    //~ mend &x => &x.cast::<i32>()?
    Ok(())
}

fn main() {}
