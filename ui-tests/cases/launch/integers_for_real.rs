//! Integers for a kernel over `Real`

use tensor_core::numbers::Real;
use tensor_core::prelude::*;

#[kernel]
fn root<F: Real, N>(#[each] y: &mut Tensor<F, (N,)>) {
    y.write(y.read().sqrt());
}

fn run(y: &mut Tensor<u64, (usize,)>) -> tensor_core::Result<()> {
    //~ mend u64 => bf16
    root::launch(y)
    //~ at y
    //~ says must hold floats, but holds `u64`
}

fn main() {}
