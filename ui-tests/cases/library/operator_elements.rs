//! An operator on two element types

use tensor_core::prelude::*;

fn run(a: Tensor<f32, (usize,)>, b: Tensor<f16, (usize,)>) -> tensor_core::Result<()> {
    (&a * &b)?.to_vec()?;
    //~ at *
    //~ says must all hold `f32`, but one holds
    //~ mend &b => &b.cast::<f32>()?
    Ok(())
}

fn main() {}
