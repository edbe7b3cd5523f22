//! A mask without an axis for the heads

use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;

dims!(Batch, Seq, Past, Heads = 9, Groups = 3, Head = 64);
type Queries = Tensor<f32, (Batch, Seq, Heads, Head), Query>;
type Cache<E, R> = Tensor<E, (Batch, Past, Groups, Head), R>;

fn run(
    q: Queries,
    k: Cache<f16, Key>,
    v: Cache<f16, Value>,
    mask: Tensor<bool, (Batch, Seq, Past)>,
    //~ mend Batch, => Batch, Fixed<1>,
) -> tensor_core::Result<()> {
    Attention::grouped(&q, &k, &v).mask(&mask).run().map(drop)
    //~ at &mask
    //~ says shape `(Batch, Seq, Past)` doesn't fit the scores
}

fn main() {}
