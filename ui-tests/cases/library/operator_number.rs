//! An operator with a number of another type

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    (&x * 2)?.to_vec()?;
    //~ at *
    //~ says has no arithmetic with
    //~ mend 2 => 2.0
    Ok(())
}

fn main() {}
