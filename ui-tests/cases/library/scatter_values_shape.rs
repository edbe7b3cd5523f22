//! Values that don't go with their indices

use tensor_core::prelude::*;

dims!(Batch, Classes, Picks);

fn run(
    x: Tensor<f32, (Batch, Classes)>,
    indices: Tensor<u32, (Batch, Picks)>,
    values: Tensor<f32, (Picks, Batch)>,
) -> tensor_core::Result<()> {
    ops::scatter(&x, Axis::<1>, &indices, &values)?.to_vec()?;
    //~ at &values
    //~ says there must be a value for each index
    //~ mend &values => &values.transpose::<0, 1>()
    Ok(())
}

fn main() {}
