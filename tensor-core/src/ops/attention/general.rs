//! Flash attention on blocks, with every option.
//!
//! A value that is infinite or NaN spoils its column for all of a block's queries, whether they see it
//! or not. As in `blocks`, a second launch redoes the blocks that this hits.

use super::rules::{Rules, check_position, is_token, overlaid};
use crate::block::{Block, One, Span};
use crate::element::Real;
use crate::prelude::*;

/// If it `SCREENS`, values that are not finite are kept out of the products, and added at the end to
/// the results of the queries that see them.
#[device_fn]
fn attend<
    F: Real,
    C: Real,
    E: Element,
    B,
    H,
    Q,
    G,
    K,
    D,
    W,
    const SIZE: usize,
    const SCREENS: bool,
>(
    q: &Tensor<F, (B, H, Q, D)>,
    k: &Tensor<C, (B, G, K, D)>,
    v: &Tensor<C, (B, G, K, W)>,
    positions: Option<&Tensor<u32, (B, Q)>>,
    padding: Option<&Tensor<E, (B, K)>>,
    mask: Option<&Tensor<bool, (B, H, Q, K)>>,
    bias: Option<&Tensor<F, (B, H, Q, K)>>,
    rules: Rules,
    (batch, head, queries, width, depth): (Idx<B>, Idx<H>, Span<Q, SIZE>, Span<W>, Span<D>),
) -> Block<f32, (Span<Q, SIZE>, Span<W>)> {
    let sentence = batch as u32;
    let counts = (q.extent::<2>(), k.extent::<2>());
    let group = head as u32 / (q.extent::<1>() / k.extent::<1>().max(1)).max(1);
    let end_of = |query: u32| rules.end(positions, (sentence, query), counts);
    let is_in_reach = |query: u32, key: u32| {
        let end = end_of(query);
        (key < end) & (key >= rules.first(end))
    };
    let overlay = |score: f32, query: u32, key: u32| {
        let place = (sentence, head as u32, query, key);
        overlaid(score, padding, mask, bias, place)
    };
    let value = |key: u32, column: u32| {
        let row = select(is_token(padding, (sentence, key)), key, counts.1);
        v.get_or((batch, group, row, column), 0.0)
    };

    let mut least_end = end_of(queries.start());
    let mut greatest_end = end_of(queries.end() - 1);
    if positions.is_some() {
        // They may be in any order.
        for query in queries.start()..queries.end() {
            check_position(positions, k, (sentence, query));
            least_end = least_end.min(end_of(query));
            greatest_end = greatest_end.max(end_of(query));
        }
    }
    let first = rules.first(least_end);

    let query = q.load((batch, head, queries, depth));
    let mut peak = Block::full((queries, One), f32::MIN);
    let mut total = Block::full((queries, One), 0.0f32);
    let mut sum = Block::full((queries, width), 0.0f32);
    let spans = k.spans_along::<2, SIZE>().until(greatest_end);
    for keys in spans.skip(first / SIZE) {
        let factors = k.load((batch, group, keys, depth)).cast::<F>();
        let mut scores = query.dot(factors.transpose()) * rules.scale;
        if let Some(cap) = rules.cap {
            scores = scores.tanh() * cap;
        }
        scores = scores.map_indexed(|score, (i, j)| overlay(score, i as u32, j as u32));
        if (keys.end() > least_end) | (keys.start() < rules.first(greatest_end)) {
            scores = scores.map_indexed(|score, (i, j)| {
                select(is_in_reach(i as u32, j as u32), score, f32::NEG_INFINITY)
            });
        }
        let most = peak.max(scores.max_along::<1>());
        let weights = ((scores - most) * rules.unit).exp2();
        let shrink = ((peak - most) * rules.unit).exp2();
        let values = if SCREENS || padding.is_some() {
            Block::from_fn((keys, width), |(j, d)| {
                let value = value(j as u32, d as u32);
                select(SCREENS & !(value as F as f32).is_finite(), 0.0, value)
            })
        } else {
            v.load((batch, group, keys, width))
        };
        total = total * shrink + weights.sum_along::<1>();
        sum = sum * shrink + weights.cast::<F>().dot(values.cast::<F>());
        peak = most;
    }
    let mut result = sum * total.map(|total| select(total == 0.0, 0.0, total.fast_recip()));
    if SCREENS {
        // What was left out is infinite or NaN, so its weight doesn't matter.
        for key in first..greatest_end {
            result = result.map_indexed(|result, (i, d)| {
                let value = value(key, d as u32) as F as f32;
                let is_owed = !value.is_finite()
                    && is_in_reach(i as u32, key)
                    && overlay(0.0, i as u32, key) != f32::NEG_INFINITY;
                select(is_owed, result + value, result)
            });
        }
    }
    result
}

/// `checks` gets the sum of each query's results, which is finite unless they may be spoilt.
#[kernel(workgroup = 128)]
pub(super) fn general_attention<
    F: Real,
    C: Real,
    E,
    Batch,
    Heads,
    Queries,
    Groups,
    Keys,
    Head,
    Width,
    const SIZE: usize,
>(
    #[block(1, 1, SIZE, ..)] q: &Tensor<F, (Batch, Heads, Queries, Head)>,
    k: &Tensor<C, (Batch, Groups, Keys, Head)>,
    v: &Tensor<C, (Batch, Groups, Keys, Width)>,
    #[strided] positions: Option<&Tensor<u32, (Batch, Queries)>>,
    #[strided] padding: Option<&Tensor<E, (Batch, Keys)>>,
    #[strided] mask: Option<&Tensor<bool, (Batch, Heads, Queries, Keys)>>,
    #[strided] bias: Option<&Tensor<F, (Batch, Heads, Queries, Keys)>>,
    rules: Rules,
    #[block(1, 1, SIZE)] checks: &mut Tensor<f32, (Batch, Heads, Queries)>,
    #[block(1, 1, SIZE, ..)] out: &mut Tensor<F, (Batch, Heads, Queries, Width)>,
) {
    let (batch, head, queries, width) = out.spans();
    let spans = (batch, head, queries, width, q.spans().3);
    let result = attend::<_, _, _, _, _, _, _, _, _, _, SIZE, false>(
        q, k, v, positions, padding, mask, bias, rules, spans,
    );
    checks.store(result.sum_along::<1>());
    out.store(result.cast::<F>());
}

/// It takes the same steps, so that what is hidden changes no bit of a result.
#[kernel(workgroup = 128)]
pub(super) fn redo_general<
    F: Real,
    C: Real,
    E,
    Batch,
    Heads,
    Queries,
    Groups,
    Keys,
    Head,
    Width,
    const SIZE: usize,
>(
    #[block(1, 1, SIZE, ..)] q: &Tensor<F, (Batch, Heads, Queries, Head)>,
    k: &Tensor<C, (Batch, Groups, Keys, Head)>,
    v: &Tensor<C, (Batch, Groups, Keys, Width)>,
    #[strided] positions: Option<&Tensor<u32, (Batch, Queries)>>,
    #[strided] padding: Option<&Tensor<E, (Batch, Keys)>>,
    #[strided] mask: Option<&Tensor<bool, (Batch, Heads, Queries, Keys)>>,
    #[strided] bias: Option<&Tensor<F, (Batch, Heads, Queries, Keys)>>,
    rules: Rules,
    checks: &Tensor<f32, (Batch, Heads, Queries)>,
    #[block(1, 1, SIZE, ..)] out: &mut Tensor<F, (Batch, Heads, Queries, Width)>,
) {
    let (batch, head, queries, width) = out.spans();
    let check = checks.get_or((batch, head, queries.start()), 0.0);
    if !check.is_finite() {
        let spans = (batch, head, queries, width, q.spans().3);
        let result = attend::<_, _, _, _, _, _, _, _, _, _, SIZE, true>(
            q, k, v, positions, padding, mask, bias, rules, spans,
        );
        out.store(result.cast::<F>());
    }
}
