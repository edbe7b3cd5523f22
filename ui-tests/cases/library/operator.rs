//! An operator without its `?`

use tensor_core::prelude::*;

fn run(a: Tensor<f32, (usize,)>, b: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    (&a + (&b * 2.0))?.to_vec()?;
    //~ at +
    //~ says an operator needs `?`
    //~ mend 2.0) => 2.0)?
    Ok(())
}

fn main() {}
