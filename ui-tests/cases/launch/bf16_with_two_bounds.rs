//! `bf16` for a `Float` that has another bound

use tensor_core::prelude::*;

#[kernel]
fn double<F: Float + Into<f32>, N>(#[each] y: &mut Tensor<F, (N,)>) {
    //~ mend Float => tensor_core::numbers::Real
    y.write(y.read() * 2.0);
}

fn run(y: &mut Tensor<bf16, (usize,)>) -> tensor_core::Result<()> {
    double::launch(y)
    //~ at y
    //~ says `numbers::Real`
}

fn main() {}
