//! A number for a tensor

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    ops::add(&x, 2.0)?;
    //~ at 2.0
    //~ says For a number, use `add_scalar`
    //~ mend add => add_scalar
    Ok(())
}

fn main() {}
