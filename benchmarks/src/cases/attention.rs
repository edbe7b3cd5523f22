//! Attention: the library's, and two that are written as a user would write them.

use tensor_core::Result;
use tensor_core::block::{Block, One};
use tensor_core::numbers::Real;
use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;

use crate::data::{Values, input};
use crate::measure::{Outcome, measure};

/// `(Batch, Positions, Heads, Head)`.
type Shape = (usize, usize, usize, usize);

struct Inputs<F> {
    q: Tensor<F, Shape, Query>,
    k: Tensor<F, Shape, Key>,
    v: Tensor<F, Shape, Value>,
    values: [Values<F>; 3],
    scale: f32,
}

impl<F: Real> Inputs<F> {
    /// The sizes are the batch, the heads, the positions and the head size.
    fn new(device: &Device, sizes: &[usize]) -> Result<Self> {
        let shape = (sizes[0], sizes[2], sizes[1], sizes[3]);
        let [q, k, v] = [1, 2, 3].map(|seed| input::<F, _>(device, shape, seed));
        let (q, k, v) = (q?, k?, v?);
        Ok(Self {
            q: q.0.with_role(Query),
            k: k.0.with_role(Key),
            v: v.0.with_role(Value),
            values: [q.1, k.1, v.1],
            scale: (sizes[3] as f32).sqrt().recip(),
        })
    }

    /// One result. `stored` gives a key's place among all of the batch's.
    fn expected(&self, at: usize, is_causal: bool, stored: impl Fn(usize) -> usize) -> f64 {
        let ((_, positions, heads, head), [q, k, v]) = (self.q.shape(), &self.values);
        let (row, column) = (at / head, at % head);
        let (batch, query) = (row / heads / positions, row / heads % positions);
        let (mut sum, mut total) = (0.0, 0.0);
        for key in 0..if is_causal { query + 1 } else { positions } {
            let start = (stored(batch * positions + key) * heads + row % heads) * head;
            let terms = (0..head).map(|step| q.at(row * head + step) * k.at(start + step));
            let weight = (terms.sum::<f64>() / (head as f64).sqrt()).exp();
            sum += weight * v.at(start + column);
            total += weight;
        }
        sum / total
    }
}

pub fn library<F: Real, const IS_CAUSAL: bool>(
    device: &Device,
    sizes: &[usize],
) -> Result<Outcome> {
    let inputs = Inputs::<F>::new(device, sizes)?;
    let plain = Attention::new(&inputs.q, &inputs.k, &inputs.v);
    let attention = if IS_CAUSAL { plain.causal() } else { plain };
    measure(
        device,
        || attention.run(),
        |at| inputs.expected(at, IS_CAUSAL, |key| key),
    )
}

#[kernel]
fn attend<B, Q, K, H, D>(
    scale: f32,
    q: &Tensor<f16, (B, Q, H, D), Query>,
    k: &Tensor<f16, (B, K, H, D), Key>,
    v: &Tensor<f16, (B, K, H, D), Value>,
    #[block(1, 128, 1, ..)] out: &mut Tensor<f16, (B, Q, H, D)>,
) {
    let (batch, queries, head, width) = out.spans();
    let query = q.load((batch, queries, head, width));
    let mut peak = Block::full((queries, One), f32::NEG_INFINITY);
    let mut total = Block::full((queries, One), 0.0f32);
    let mut sum = Block::full((queries, width), 0.0f32);
    for keys in k.spans_along::<1, 128>() {
        let scores = query.dot(k.load((batch, keys, head, width)).transpose()) * scale;
        let most = peak.max(scores.max_along::<1>());
        let weights = (scores - most).exp();
        let shrink = (peak - most).exp();
        total = total * shrink + weights.sum_along::<1>();
        sum = sum * shrink
            + weights
                .cast::<f16>()
                .dot(v.load((batch, keys, head, width)));
        peak = most;
    }
    out.store((sum / total).cast::<f16>());
}

pub fn users(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let inputs = Inputs::<f16>::new(device, sizes)?;
    let Inputs { q, k, v, scale, .. } = &inputs;
    let call = || {
        let mut out = Tensor::zeros(device, q.shape())?;
        attend::launch(*scale, q, k, v, &mut out).map(|()| out)
    };
    measure(device, call, |at| inputs.expected(at, false, |key| key))
}

const PAGE: usize = 16;

/// The keys and values lie in pages of a pool, and `pages` lists each sequence's in order.
#[kernel]
fn attend_to_pages<B, Q, K, H, D, Pool>(
    scale: f32,
    q: &Tensor<f16, (B, Q, H, D), Query>,
    k: &Tensor<f16, (Pool, Fixed<PAGE>, H, D), Key>,
    v: &Tensor<f16, (Pool, Fixed<PAGE>, H, D), Value>,
    pages: &Tensor<u32, (B, usize)>,
    cached: (K,),
    #[block(1, 128, 1, ..)] out: &mut Tensor<f16, (B, Q, H, D)>,
) {
    let (batch, queries, head, width) = out.spans();
    let query = q.load((batch, queries, head, width));
    let scale = scale * std::f32::consts::LOG2_E;
    let mut peak = Block::full((queries, One), f32::NEG_INFINITY);
    let mut total = Block::full((queries, One), 0.0f32);
    let mut sum = Block::full((queries, width), 0.0f32);
    for keys in cached.spans_along::<0, 128>() {
        let page = |key: usize| pages[(batch, key / PAGE)];
        let key = Block::from_fn((keys, width), |(j, d)| {
            k[(page(j as usize), j as usize % PAGE, head, d)]
        });
        let value = Block::from_fn((keys, width), |(j, d)| {
            v[(page(j as usize), j as usize % PAGE, head, d)]
        });
        let scores = query.dot(key.transpose());
        let most = peak.max(scores.max_along::<1>() * scale);
        let weights = (scores * scale - most).exp2();
        let shrink = (peak - most).exp2();
        total = total * shrink + weights.sum_along::<1>();
        sum = sum * shrink + weights.cast::<f16>().dot(value);
        peak = most;
    }
    out.store((sum * total.recip()).cast::<f16>());
}

/// The positions are rounded up to whole pages, which are shuffled.
pub fn paged(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (batch, heads, own_pages, head) = (sizes[0], sizes[1], sizes[2].div_ceil(PAGE), sizes[3]);
    let inputs = Inputs::<f16>::new(device, &[batch, heads, own_pages * PAGE, head])?;
    let mut order = Vec::from_iter(0..(batch * own_pages) as u32);
    order.sort_by_key(|&page| crate::data::hash(page.into()));
    let pages = Tensor::from_slice(device, (batch, own_pages), &order)?;
    let pool = (order.len(), Fixed::<PAGE>, heads, head);
    let (k, v) = (
        inputs.k.view().reshape(pool)?,
        inputs.v.view().reshape(pool)?,
    );
    let call = || {
        let (q, cached) = (&inputs.q, (own_pages * PAGE,));
        let mut out = Tensor::zeros(device, q.shape())?;
        attend_to_pages::launch(inputs.scale, q, &k, &v, &pages, cached, &mut out).map(|()| out)
    };
    let stored = |key: usize| order[key / PAGE] as usize * PAGE + key % PAGE;
    measure(device, call, |at| inputs.expected(at, false, stored))
}
