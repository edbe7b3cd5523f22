//! An axis reduced twice

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize, usize, usize)>) -> tensor_core::Result<()> {
    ops::sum(&x, (Axis::<2>, Axis::<-1>))?.to_vec()?;
    //~ at (Axis
    //~ says a tuple of different ones
    //~ mend 2 => 1
    Ok(())
}

fn main() {}
