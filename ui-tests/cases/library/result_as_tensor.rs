//! A `Result` for a tensor

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    ops::relu(&ops::neg(&x))?;
    //~ at &ops::neg
    //~ says a `Result` needs `?`
    //~ mend (&x) => (&x)?
    Ok(())
}

fn main() {}
