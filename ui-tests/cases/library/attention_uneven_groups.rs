//! Heads of queries that don't make even groups

use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;

dims!(Batch, Seq, Past, Heads = 9, Groups = 2, Head = 64);
//~ mend Groups = 2 => Groups = 3
type Queries = Tensor<f32, (Batch, Seq, Heads, Head), Query>;
type Cache<E, R> = Tensor<E, (Batch, Past, Groups, Head), R>;

fn run(
    q: Queries,
    k: Cache<f16, Key>,
    v: Cache<f16, Value>,
) -> tensor_core::Result<()> {
    Attention::grouped(&q, &k, &v).run().map(drop)
    //~ at Attention::grouped
    //~ says `Heads` is not known to be a multiple of the keys' `Groups`
}

fn main() {}
