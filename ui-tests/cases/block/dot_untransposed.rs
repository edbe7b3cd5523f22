//! A `dot` without its `transpose`

use tensor_core::prelude::*;

#[kernel]
fn score<Q, K, D>(q: &Tensor<f16, (Q, D)>, k: &Tensor<f16, (K, D)>, #[block(16, 32)] s: &mut Tensor<f32, (Q, K)>) {
    let (queries, keys) = s.spans();
    for width in q.spans_along::<1, 64>() {
        let key = k.load((keys, width));
        s.store(s.load() + q.load((queries, width)).dot(key));
        //~ at dot
        //~ says the left block's `Span<D, 64>` with the right block's `Span<K, 32>`
        //~ says is a `transpose()` missing?
        //~ mend dot(key) => dot(key.transpose())
    }
}

fn main() {}
