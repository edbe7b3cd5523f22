//! A method of floats, on integers

use tensor_core::prelude::*;

fn run(x: Tensor<i32, (usize,)>) -> tensor_core::Result<()> {
    x.exp()?.to_vec()?;
    //~ at x
    //~ says `i32` is not a float
    //~ mend x.exp => x.cast::<f32>()?.exp
    Ok(())
}

fn main() {}
