//! The triangle of a vector

use tensor_core::prelude::*;

fn run(
    x: Tensor<f32, (usize,)>,
) -> tensor_core::Result<()> {
    ops::tril(&x, 0)?.to_vec()?;
    //~ at &x
    //~ says only matrices have triangles
    //~ mend &x => &x.insert_axis::<0>()
    Ok(())
}

fn main() {}
