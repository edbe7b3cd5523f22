//! Storing a block with other axes than the output's

use tensor_core::prelude::*;

#[kernel]
fn flip<M, N>(x: &Tensor<f32, (M, N)>, #[block(16, 16)] y: &mut Tensor<f32, (N, M)>) {
    let (columns, rows) = y.spans();
    let block = x.load((rows, columns));
    y.store(block);
    //~ at store
    //~ says expected a block with the axes `(Span<N, 16>, Span<M, 16>)`, found `(Span<M, 16>, Span<N, 16>)`
    //~ mend block => block.transpose()
}

fn main() {}
