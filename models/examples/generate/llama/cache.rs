//! One layer's keys and values of the tokens so far.

use tensor_core::Result;
use tensor_core::numbers::Real;
use tensor_core::ops::{Key, Query, Value};
use tensor_core::prelude::*;

use super::{Batch, Groups, Head, Heads, Pairs, Past, Seq, Tokens};

pub struct Cache<F> {
    pub keys: Tensor<F, (Batch, Past, Groups, Head), Key>,
    pub values: Tensor<F, (Batch, Past, Groups, Head), Value>,
}

/// Two [`ops::rotary`]s and two copies, which as launches of their own would take four times as long.
#[kernel]
fn turn_and_keep<F: Real, Batch, Seq, Past, Heads, Groups, Head, Pairs>(
    #[each] grid: (Batch, Seq, Heads, Pairs),
    positions: &Tensor<u32, (Batch, Seq)>,
    frequencies: &Tensor<f32, (Pairs,)>,
    #[scatter] q: &mut Tensor<F, (Batch, Seq, Heads, Head), Query>,
    k: &Tensor<F, (Batch, Seq, Groups, Head), Key>,
    v: &Tensor<F, (Batch, Seq, Groups, Head), Value>,
    #[scatter] keys: &mut Tensor<F, (Batch, Past, Groups, Head), Key>,
    #[scatter] values: &mut Tensor<F, (Batch, Past, Groups, Head), Value>,
) {
    let (batch, token, head, pair) = grid.index();
    // A recording runs this part early, since none of its launches writes what this reads.
    let position = positions[(batch, token)];
    let (sin, cos) = (position as f32 * frequencies[pair]).sin_cos();
    let turned = |[a, b]: [f32; 2]| [a * cos - b * sin, b * cos + a * sin];

    let (group, places) = (head as u32, [pair as u32, pair as u32 + Pairs]);
    let query = turned(places.map(|place| q[(batch, token, head, place)] as f32));
    let key = turned(places.map(|place| k.get_or((batch, token, group, place), 0.0) as f32));
    let value = places.map(|place| v.get_or((batch, token, group, place), 0.0));
    #[unroll]
    for half in 0..2 {
        q[(batch, token, head, places[half])] = query[half] as F;
        if group < Groups {
            keys[(batch, position, group, places[half])] = key[half] as F;
            values[(batch, position, group, places[half])] = value[half];
        }
    }
}

impl<F: Real> Cache<F> {
    pub fn new(device: &Device, shape: (Batch, Past, Groups, Head)) -> Result<Self> {
        Ok(Self {
            keys: Tensor::zeros(device, shape)?.with_role(Key),
            values: Tensor::zeros(device, shape)?.with_role(Value),
        })
    }

    /// Turns queries and keys by their positions, and keeps the keys and values there.
    pub(super) fn enter(
        &mut self,
        positions: &Tokens,
        frequencies: &Tensor<f32, (Pairs,)>,
        q: &mut Tensor<F, (Batch, Seq, Heads, Head), Query>,
        k: &Tensor<F, (Batch, Seq, Groups, Head), Key>,
        v: &Tensor<F, (Batch, Seq, Groups, Head), Value>,
    ) -> Result<()> {
        let ((batch, seq, heads, _), (pairs,)) = (q.shape(), frequencies.shape());
        let (grid, Self { keys, values }) = ((batch, seq, heads, pairs), self);
        turn_and_keep::launch(grid, positions, frequencies, q, k, v, keys, values)
    }
}
