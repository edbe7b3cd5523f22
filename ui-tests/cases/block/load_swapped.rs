//! Spans in the wrong order

use tensor_core::prelude::*;

#[kernel]
fn copy<M, N>(x: &Tensor<f32, (M, N)>, #[block(16, 32)] y: &mut Tensor<f32, (M, N)>) {
    let (rows, columns) = y.spans();
    y.store(x.load((columns, rows)));
    //~ at (columns, rows)
    //~ says shape `(M, N)` has no block at `(Span<N, 32>, Span<M, 16>)`
    //~ mend (columns, rows) => (rows, columns)
}

fn main() {}
