//! Indices and values swapped

use tensor_core::prelude::*;

dims!(Batch, Classes, Picks);

fn run(
    x: Tensor<f32, (Batch, Classes)>,
    indices: Tensor<u32, (Batch, Picks)>,
    values: Tensor<f32, (Batch, Picks)>,
) -> tensor_core::Result<()> {
    ops::scatter_add(&x, Axis::<1>, &values, &indices)?.to_vec()?;
    //~ at &values
    //~ says swapped with another argument
    //~ mend &values, &indices => &indices, &values
    Ok(())
}

fn main() {}
