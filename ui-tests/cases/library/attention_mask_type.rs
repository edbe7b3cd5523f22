//! A mask of numbers

use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;

dims!(Batch, Seq, Past, Heads = 9, Groups = 3, Head = 64);
type Queries = Tensor<f32, (Batch, Seq, Heads, Head), Query>;
type Cache<E, R> = Tensor<E, (Batch, Past, Groups, Head), R>;

fn run(
    q: Queries,
    k: Cache<f16, Key>,
    v: Cache<f16, Value>,
    mask: Tensor<f32, (Seq, Past)>,
    //~ mend f32 => bool
) -> tensor_core::Result<()> {
    Attention::grouped(&q, &k, &v).mask(&mask).run().map(drop)
    //~ at &mask
    //~ says mask must hold `bool`
    //~ says `bias`
}

fn main() {}
