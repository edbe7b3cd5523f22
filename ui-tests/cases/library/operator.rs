//! An operator on tensors

use tensor_core::prelude::*;

fn run(a: Tensor<f32, (usize,)>, b: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    (&a + &b).to_vec()?;
    //~ at +
    //~ says `ops::add(&a, &b)?`
    //~ mend (&a + &b) => ops::add(&a, &b)?
    Ok(())
}

fn main() {}
