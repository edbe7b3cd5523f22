//! Logits and targets swapped

use tensor_core::prelude::*;

dims!(Batch, Classes);

fn run(logits: Tensor<f32, (Batch, Classes)>, targets: Tensor<u32, (Batch,)>) -> tensor_core::Result<()> {
    ops::cross_entropy(&targets, &logits)?;
    //~ at &logits
    //~ says expected floats in shape `(.., Classes)`, and then
    //~ mend &targets, &logits => &logits, &targets
    Ok(())
}

fn main() {}
