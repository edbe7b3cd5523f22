//! Reshaping to a bare number

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize, usize)>) -> tensor_core::Result<()> {
    x.reshape(6)?.to_vec()?;
    //~ at 6
    //~ says is not a shape
    //~ says `(n,)`
    //~ mend 6 => (6,)
    Ok(())
}

fn main() {}
