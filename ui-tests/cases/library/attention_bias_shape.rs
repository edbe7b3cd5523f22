//! A bias with its queries and keys swapped

use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;

dims!(Batch, Seq, Past, Heads = 9, Groups = 3, Head = 64);
type Queries = Tensor<f32, (Batch, Seq, Heads, Head), Query>;
type Cache<E, R> = Tensor<E, (Batch, Past, Groups, Head), R>;

fn run(
    q: Queries,
    k: Cache<f16, Key>,
    v: Cache<f16, Value>,
    bias: Tensor<f32, (Heads, Past, Seq)>,
    //~ mend Past, Seq => Seq, Past
) -> tensor_core::Result<()> {
    Attention::grouped(&q, &k, &v).bias(&bias).run().map(drop)
    //~ at &bias
    //~ says shape `(Heads, Past, Seq)` doesn't fit the scores
}

fn main() {}
