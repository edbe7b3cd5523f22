//! Attention on blocks.
//!
//! Under a causal mask, a value that is infinite or NaN spoils its column for all of a block's
//! queries. That is rare, and costly to prevent, so a second kernel redoes the blocks that it hits.

use super::masks::Masks;
use crate::block::{Block, One, Span};
use crate::element::Real;
use crate::prelude::*;

/// What to scale a row's products by. Past a limit, the rounding of `greatest * scale` would carry
/// the weights out of range. There a lesser product has next to no weight anyway, so a power of two
/// does as well, and is exact.
#[device_fn]
fn factor_for(greatest: f32, scale: f32) -> f32 {
    const LIMIT: f32 = (1 << 28) as f32;
    let power = greatest.to_bits() & f32::INFINITY.to_bits();
    let quotient = (LIMIT.to_bits() + 1f32.to_bits() - power).min(f32::MAX.to_bits() >> 23 << 23);
    select(
        (greatest * scale).abs() <= LIMIT,
        scale,
        f32::from_bits(quotient),
    )
}

/// The weights are `2^(scale * product)`, for a positive `scale`. If it `SCREENS`, values that are not
/// finite count as zeros where some of the queries don't see them.
#[device_fn]
fn attend<
    F: Real,
    E: Element,
    B,
    H,
    Q,
    K: Dim,
    D,
    const QUERIES: usize,
    const KEYS: usize,
    const SCREENS: bool,
>(
    q: &Tensor<F, (B, H, Q, D)>,
    [k, v]: [&Tensor<F, (B, H, K, D)>; 2],
    mask: Option<&Tensor<E, (B, K)>>,
    (masks, scale): (Masks, f32),
    (batch, head, queries, width): (Idx<B>, Idx<H>, Span<Q, QUERIES>, Span<D>),
) -> Block<f32, (Span<Q, QUERIES>, Span<D>)> {
    let counts = (q.extent::<2>(), k.extent::<2>());
    let seen_by_all = masks.visible_keys(queries.start(), counts);
    let seen_by_any = masks.visible_keys(queries.end() - 1, counts);
    let is_seen = |query: u32, key: u32| key + counts.0 <= query + counts.1;
    let is_real =
        |key: u32| mask.is_none_or(|mask| mask.get_or((batch, key), 0 as E) as f32 != 0.0);
    let value = |key: u32, column: u32| {
        v.get_or(
            (batch, head, select(is_real(key), key, counts.1), column),
            0.0,
        )
    };

    let query = q.load((batch, head, queries, width));
    let mut peak = Block::full((queries, One), f32::NEG_INFINITY);
    let mut total = Block::full((queries, One), 0.0f32);
    // What rounding has left in the exponent of the greatest weight.
    let mut excess = total;
    let mut sum = Block::full((queries, width), 0.0f32);
    for keys in k
        .spans_along::<2, KEYS>()
        .until(seen_by_any.div_ceil(KEYS) * KEYS)
    {
        let mut scores = query.dot(k.load((batch, head, keys, width)).transpose());
        if keys.end() > seen_by_all {
            scores = scores.map_indexed(|score, (i, j)| {
                select(is_seen(i as u32, j as u32), score, f32::NEG_INFINITY)
            });
        }
        if mask.is_some() {
            // The lesser of a number and NaN is the number.
            let limit = |key: u32| select(is_real(key), f32::NAN, f32::NEG_INFINITY);
            scores = scores.min(Block::from_fn((One, keys), |(_, j)| limit(j as u32)));
        }
        let most = peak.max(scores.max_along::<1>());
        let shift = most.map(|most| select(most == f32::NEG_INFINITY, 0.0, most));
        let factor = shift.map(|shift| factor_for(shift, scale));
        let offset = -(shift * factor);
        let weights = scores.mul_add(factor, offset).exp2();
        let shrink = (peak.mul_add(factor, offset) - excess).exp2();
        excess = shift.mul_add(factor, offset);
        let values = if SCREENS || mask.is_some() {
            Block::from_fn((keys, width), |(j, d)| {
                let value = value(j as u32, d as u32);
                select(
                    SCREENS & (j as u32 >= seen_by_all) & !(value as f32).is_finite(),
                    0.0,
                    value,
                )
            })
        } else {
            v.load((batch, head, keys, width))
        };
        total = total * shrink + weights.sum_along::<1>();
        sum = sum * shrink + weights.cast::<F>().dot(values);
        peak = most;
    }
    let mut result = sum * total.map(|total| select(total == 0.0, 0.0, total.fast_recip()));
    if SCREENS {
        for key in seen_by_all..seen_by_any {
            result = result.map_indexed(|result, (i, d)| {
                let value = value(key, d as u32) as f32;
                select(
                    is_seen(i as u32, key) & !value.is_finite(),
                    result + value,
                    result,
                )
            });
        }
    }
    result
}

/// `checks` gets the sum of each query's results, which is finite unless they may be spoilt.
#[kernel(workgroup = if QUERIES <= 64 { 128 } else { 256 })]
pub(super) fn block_attention<
    F: Real,
    E,
    Batch,
    Heads,
    Queries,
    Keys,
    Head,
    const QUERIES: usize,
    const KEYS: usize,
>(
    q: &Tensor<F, (Batch, Heads, Queries, Head)>,
    k: &Tensor<F, (Batch, Heads, Keys, Head)>,
    v: &Tensor<F, (Batch, Heads, Keys, Head)>,
    #[strided] mask: Option<&Tensor<E, (Batch, Keys)>>,
    scalars: (Masks, f32),
    #[block(1, 1, QUERIES)] checks: &mut Tensor<f32, (Batch, Heads, Queries)>,
    #[block(1, 1, QUERIES, ..)] out: &mut Tensor<F, (Batch, Heads, Queries, Head)>,
) {
    let result =
        attend::<_, _, _, _, _, _, _, QUERIES, KEYS, false>(q, [k, v], mask, scalars, out.spans());
    checks.store(result.sum_along::<1>());
    out.store(result.cast::<F>());
}

/// It takes the same steps, so that what a mask hides changes no bit of a result.
#[kernel(workgroup = if QUERIES <= 64 { 128 } else { 256 })]
pub(super) fn redo_spoilt<
    F: Real,
    E,
    Batch,
    Heads,
    Queries,
    Keys,
    Head,
    const QUERIES: usize,
    const KEYS: usize,
>(
    q: &Tensor<F, (Batch, Heads, Queries, Head)>,
    k: &Tensor<F, (Batch, Heads, Keys, Head)>,
    v: &Tensor<F, (Batch, Heads, Keys, Head)>,
    #[strided] mask: Option<&Tensor<E, (Batch, Keys)>>,
    scalars: (Masks, f32),
    checks: &Tensor<f32, (Batch, Heads, Queries)>,
    #[block(1, 1, QUERIES, ..)] out: &mut Tensor<F, (Batch, Heads, Queries, Head)>,
) {
    let spans @ (batch, head, queries, _) = out.spans();
    if !checks
        .get_or((batch, head, queries.start()), 0.0)
        .is_finite()
    {
        let result =
            attend::<_, _, _, _, _, _, _, QUERIES, KEYS, true>(q, [k, v], mask, scalars, spans);
        out.store(result.cast::<F>());
    }
}
