//! Targets that are floats

use tensor_core::prelude::*;

dims!(Batch, Classes);

fn run(logits: Tensor<f32, (Batch, Classes)>, targets: Tensor<f32, (Batch,)>) -> tensor_core::Result<()> {
    ops::cross_entropy(&logits, &targets)?;
    //~ at &targets
    //~ says and then u32 or i32 in shape `(..)`
    //~ mend &targets => &targets.cast::<u32>()?
    Ok(())
}

fn main() {}
