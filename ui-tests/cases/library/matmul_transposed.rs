//! A transposed factor

use tensor_core::prelude::*;

dims!(Rows, Inner, Columns);

fn run(a: Tensor<f32, (Rows, Inner)>, b: Tensor<f32, (Columns, Inner)>) -> tensor_core::Result<()> {
    ops::matmul(&a, &b).map(drop)
    //~ at &a
    //~ says `(Rows, Inner)` can't be multiplied by one of shape `(Columns, Inner)`
    //~ mend &b => &b.transpose::<0, 1>()
}

fn main() {}
