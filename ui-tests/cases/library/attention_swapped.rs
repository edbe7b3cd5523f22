//! Queries and keys swapped

use tensor_core::prelude::*;
use tensor_core::ops::{Key, Query, Value};

dims!(Batch, Seq, Heads, Head = 64);
type Projected<R> = Tensor<f32, (Batch, Seq, Heads, Head), R>;

fn run(q: Projected<Query>, k: Projected<Key>, v: Projected<Value>) -> tensor_core::Result<()> {
    ops::Attention::new(&k, &q, &v).run().map(drop)
    //~ at &k
    //~ says attention takes a `Query`, a `Key` and a `Value`
    //~ says swapped
    //~ mend &k, &q => &q, &k
}

fn main() {}
