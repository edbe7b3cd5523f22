//! An op that has no `f64`

use tensor_core::numbers::F64;
use tensor_core::prelude::*;

fn run(x: Tensor<F64, (usize, usize)>) -> tensor_core::Result<()> {
    ops::exp(&x).map(drop)
    //~ at ops::exp
    //~ says expected f32, f16 or bf16
    //~ mend &x => &x.cast::<f32>()?
}

fn main() {}
