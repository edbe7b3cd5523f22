//! A position for each key, not for each query

use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;

dims!(Batch, Seq, Past, Heads = 9, Groups = 3, Head = 64);
type Queries = Tensor<f32, (Batch, Seq, Heads, Head), Query>;
type Cache<E, R> = Tensor<E, (Batch, Past, Groups, Head), R>;

fn run(
    q: Queries,
    k: Cache<f16, Key>,
    v: Cache<f16, Value>,
    positions: Tensor<u32, (Batch, Past)>,
    //~ mend Past => Seq
) -> tensor_core::Result<()> {
    Attention::grouped(&q, &k, &v).positions(&positions).run().map(drop)
    //~ at &positions
    //~ says positions of shape `(Batch, Past)`
    //~ says expected `(Batch, Queries)`
}

fn main() {}
