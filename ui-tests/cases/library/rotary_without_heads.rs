//! A rotary embedding of a projection that is not yet split into heads

use tensor_core::ops::Pairing;
use tensor_core::prelude::*;

dims!(Batch, Seq, Hidden, Heads, Head, Pairs);

fn run(
    q: Tensor<f32, (Batch, Seq, Hidden)>,
    //~ mend Hidden => Heads, Head
    positions: Tensor<u32, (Batch, Seq)>,
    frequencies: Tensor<f32, (Pairs,)>,
) -> tensor_core::Result<()> {
    ops::rotary(&q, &positions, &frequencies, Pairing::Halves).map(drop)
    //~ at &q
    //~ says `rotary` can't take heads of shape
}

fn main() {}
