//! Cloning a tensor

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    x.clone().to_vec()?;
    //~ at clone
    //~ says `.contiguous()?`
    //~ mend clone() => contiguous()?
    Ok(())
}

fn main() {}
