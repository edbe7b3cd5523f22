//! Indices that don't go with the tensor

use tensor_core::prelude::*;

dims!(Batch, Classes, Picks);

fn run(
    x: Tensor<f32, (Batch, Classes)>,
    labels: Tensor<u32, (Batch,)>,
) -> tensor_core::Result<()> {
    ops::gather_elements(&x, Axis::<-1>, &labels)?.to_vec()?;
    //~ at &labels
    //~ says can't pick elements of shape
    //~ mend &labels => &labels.insert_axis::<1>()
    Ok(())
}

fn main() {}
