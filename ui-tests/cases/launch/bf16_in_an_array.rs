//! `bf16` where `Float` can't stand for it

use tensor_core::prelude::*;

#[kernel]
fn line<F: Float, N>(ends: [F; 2], #[each] y: &mut Tensor<F, (N,)>) {
    //~ mend Float => tensor_core::numbers::Real
    y.write(ends[0] + ends[1] * y.read());
}

fn run(y: &mut Tensor<bf16, (usize,)>) -> tensor_core::Result<()> {
    line::launch([bf16::ZERO, bf16::ONE], y)
    //~ at bf16::ZERO
    //~ says `numbers::Real`
}

fn main() {}
