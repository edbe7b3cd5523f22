//! Tensor and indices swapped

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize, usize)>, ids: Tensor<u32, (usize,)>) -> tensor_core::Result<()> {
    ops::index_select(&ids, Axis::<0>, &x)?.to_vec()?;
    //~ at &x
    //~ says swapped with the tensor?
    //~ mend &ids, Axis::<0>, &x => &x, Axis::<0>, &ids
    Ok(())
}

fn main() {}
