//! Spans of one dimension, but of different sizes

use tensor_core::prelude::*;

#[kernel]
fn fold<M, N>(x: &Tensor<f32, (M, N)>, #[block(16, 32)] y: &mut Tensor<f32, (M, N)>) {
    let (rows, _) = y.spans();
    for columns in x.spans_along::<1, 64>().until(32) {
    //~ mend 64 => 32
        y.store(y.load() + x.load((rows, columns)));
        //~ at y.load()
        //~ says `(Span<M, 16>, Span<N, 32>)` can't meet one with `(Span<M, 16>, Span<N, 64>)`
    }
}

fn main() {}
