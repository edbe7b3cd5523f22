//! An operator on shapes that don't broadcast

use tensor_core::prelude::*;

dims!(Batch, Seq);

fn run(a: Tensor<f32, (Batch, Seq)>, b: Tensor<f32, (Batch,)>) -> tensor_core::Result<()> {
    (&a + &b)?.to_vec()?;
    //~ at +
    //~ says don't broadcast
    //~ mend &b => &b.insert_axis::<1>()
    Ok(())
}

fn main() {}
