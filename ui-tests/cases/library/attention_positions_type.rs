//! Signed positions

use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;

dims!(Batch, Seq, Past, Heads = 9, Groups = 3, Head = 64);
type Queries = Tensor<f32, (Batch, Seq, Heads, Head), Query>;
type Cache<E, R> = Tensor<E, (Batch, Past, Groups, Head), R>;

fn run(
    q: Queries,
    k: Cache<f16, Key>,
    v: Cache<f16, Value>,
    positions: Tensor<i64, (Batch, Seq)>,
    //~ mend i64 => u32
) -> tensor_core::Result<()> {
    Attention::grouped(&q, &k, &v).positions(&positions).run().map(drop)
    //~ at &positions
    //~ says positions must be `u32`, but these are `i64`
}

fn main() {}
