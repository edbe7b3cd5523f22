//! One of several axes doesn't exist

use tensor_core::prelude::*;

fn run(
    x: Tensor<f32, (usize, usize)>,
) -> tensor_core::Result<()> {
    ops::flip(&x, (Axis::<1>, Axis::<2>))?.to_vec()?;
    //~ at Axis::<2>
    //~ says or a tuple of its axes
    //~ mend Axis::<2> => Axis::<0>
    Ok(())
}

fn main() {}
