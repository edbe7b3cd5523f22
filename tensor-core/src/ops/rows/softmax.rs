//! The kernels of softmax.

use super::{CHUNK, FIGURES, ROW};
use crate::block::{Block, One, Span};
use crate::element::Real;
use crate::prelude::*;

/// One figure of one row.
type OfRow<R> = Block<f32, (Span<R, ROW>, One)>;

/// Each row's maximum, and its elements' weights. A finite maximum keeps a chunk of negative
/// infinities from making NaN of its neighbours.
#[device_fn]
pub(super) fn weigh<R, C>(x: Block<f32, (R, C)>) -> (Block<f32, (R, One)>, Block<f32, (R, C)>) {
    let peak = x.max_along::<1>().max(f32::MIN);
    (peak, (x - peak).exp())
}

#[kernel]
pub(super) fn normalise_rows<F: Real, O, R, N, const ROWS: usize>(
    x: &Tensor<F, (O, R, N)>,
    #[block(1, ROWS, ..)] y: &mut Tensor<F, (O, R, N)>,
) {
    let (_, weights) = weigh(x.load(y.spans()).cast::<f32>());
    y.store((weights * weights.sum_along::<1>().fast_recip()).cast::<F>());
}

/// Writes the maximum of each chunk of each row, and the sum of its weights.
#[kernel]
pub(super) fn weigh_chunks<F: Real, O, R, N, C>(
    x: &Tensor<F, (O, R, N)>,
    #[block(1, ROW, 1)] peaks: &mut Tensor<f32, (O, R, C)>,
    #[block(1, ROW, 1)] totals: &mut Tensor<f32, (O, R, C)>,
) {
    let (outer, row, chunk) = peaks.spans();
    let Some(columns) = x.spans_along::<2, CHUNK>().nth(chunk as u32) else {
        return;
    };
    let (peak, weights) = weigh(x.load((outer, row, columns)).cast::<f32>());
    peaks.store(peak);
    totals.store(weights.sum_along::<1>());
}

/// A row's maximum and the sum of its weights, from those of its chunks.
#[device_fn]
pub(super) fn merge_chunks<O, R, C>(
    peaks: &Tensor<f32, (O, R, C)>,
    totals: &Tensor<f32, (O, R, C)>,
    outer: Idx<O>,
    row: Span<R, ROW>,
) -> (OfRow<R>, OfRow<R>) {
    let mut peak = Block::full((row, One), f32::MIN);
    let mut total = Block::full((row, One), 0.0f32);
    for chunks in peaks.spans_along::<2, FIGURES>() {
        let peaks = peaks.load((outer, row, chunks));
        let most = peak.max(peaks.max_along::<1>());
        let added = (peaks - most).exp() * totals.load((outer, row, chunks));
        total = total * (peak - most).exp() + added.sum_along::<1>();
        peak = most;
    }
    (peak, total)
}

#[kernel]
pub(super) fn softmax_chunks<F: Real, O, R, N, C>(
    x: &Tensor<F, (O, R, N)>,
    peaks: &Tensor<f32, (O, R, C)>,
    totals: &Tensor<f32, (O, R, C)>,
    #[block(1, ROW, CHUNK)] y: &mut Tensor<F, (O, R, N)>,
) {
    let (outer, row, columns) = y.spans();
    let own = x.load((outer, row, columns));
    let (peak, total) = merge_chunks(peaks, totals, outer, row);
    y.store(((own.cast::<f32>() - peak).exp() * total.fast_recip()).cast::<F>());
}
