//! Values of another type than their keys

use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;

dims!(Batch, Seq, Past, Heads = 9, Groups = 3, Head = 64);
type Queries = Tensor<f32, (Batch, Seq, Heads, Head), Query>;
type Cache<E, R> = Tensor<E, (Batch, Past, Groups, Head), R>;

fn run(
    q: Queries,
    k: Cache<f16, Key>,
    v: Cache<f32, Value>,
    //~ mend f32 => f16
) -> tensor_core::Result<()> {
    Attention::grouped(&q, &k, &v).run().map(drop)
    //~ at &v
    //~ says as the keys do, but these hold `f32`
}

fn main() {}
