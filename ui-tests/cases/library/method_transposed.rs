//! A transposed factor, in a method

use tensor_core::prelude::*;

dims!(Rows, Inner, Columns);

fn run(a: Tensor<f32, (Rows, Inner)>, b: Tensor<f32, (Columns, Inner)>) -> tensor_core::Result<()> {
    a.matmul(&b)?.relu()?;
    //~ at &b
    //~ says `(Rows, Inner)` can't be multiplied by one of shape `(Columns, Inner)`
    //~ mend &b => &b.transpose::<0, 1>()
    Ok(())
}

fn main() {}
