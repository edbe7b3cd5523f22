//! A span of another dimension

use tensor_core::prelude::*;

#[kernel]
fn spread<M, N>(bias: &Tensor<f32, (N,)>, #[block(16, 16)] y: &mut Tensor<f32, (M, N)>) {
    let (rows, _) = y.spans();
    //~ mend (rows, _) => (_, columns)
    y.store(y.load() + bias.load(rows));
    //~ at rows
    //~ says shape `(N,)` has no block at `Span<M, 16>`
    //~ mend rows => columns
}

fn main() {}
