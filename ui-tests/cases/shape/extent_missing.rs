//! A run-time dimension without its extent

use tensor_core::prelude::*;

dims!(Batch);

fn run(x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    x.broadcast((Batch, 4))?.to_vec()?;
    //~ at (Batch
    //~ says is not a shape
    //~ says `Batch(8)`
    //~ mend Batch => Batch(8)
    Ok(())
}

fn main() {}
