//! Operands of two element types

use tensor_core::prelude::*;

fn run(a: Tensor<f32, (usize,)>, b: Tensor<i32, (usize,)>) -> tensor_core::Result<()> {
    ops::add(&a, &b).map(drop)
    //~ at &b
    //~ says must all hold `f32`, but one holds `i32`
    //~ mend &b => &b.cast::<f32>()?
}

fn main() {}
