//! Indices of a float type

use tensor_core::prelude::*;

dims!(Batch, Classes, Picks);

fn run(
    x: Tensor<f32, (Batch, Classes)>,
    labels: Tensor<f32, (Batch, Picks)>,
) -> tensor_core::Result<()> {
    ops::gather_elements(&x, Axis::<1>, &labels)?.to_vec()?;
    //~ at &labels
    //~ says indices must be `u32` or `i32`
    //~ mend &labels => &labels.cast::<u32>()?
    Ok(())
}

fn main() {}
