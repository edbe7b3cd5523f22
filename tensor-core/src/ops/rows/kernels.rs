//! The kernels of softmax and layer norm.

use super::statistics::{merge, summarise};
use crate::prelude::*;

/// A row too long for one workgroup's registers is summarised in chunks of this many elements.
pub(super) const CHUNK: usize = 4096;

/// Normalises rows in one pass: each `TEAM` of invocations holds `QUADS` quads apiece. If `CHUNKED`,
/// a team holds only a chunk, and the row's summary comes from `summaries`.
#[kernel(workgroup = 256)]
pub(super) fn normalise_rows<
    F: Float,
    P: Float,
    O,
    R,
    N,
    const SOFTMAX: bool,
    const TEAM: usize,
    const QUADS: usize,
    const CHUNKED: bool,
>(
    #[strided] x: &Tensor<F, (O, R, N)>,
    #[strided] gain: &Tensor<F, (usize,)>,
    #[strided] bias: &Tensor<F, (usize,)>,
    epsilon: f32,
    summaries: &Tensor<P, (O, R, usize)>,
    #[strided]
    #[tile(1, 256 / TEAM, 4 * TEAM * QUADS)]
    y: &mut Tensor<F, (O, R, N)>,
) {
    let (outer, top, left) = y.origin();
    let (row, member) = (local_id() / TEAM, local_id() % TEAM);
    let mut quads = [Line::splat(0.0); QUADS];
    #[unroll]
    for turn in 0..QUADS {
        quads[turn] = x.line::<4>((outer, top + row, left / 4 + member + turn * TEAM)).cast::<f32>();
    }
    let summary = if CHUNKED {
        merge::<SOFTMAX, _, _, _, _>(summaries, (outer, top), (N, CHUNK))
    } else {
        summarise::<SOFTMAX>(&quads, TEAM, N)
    };
    let scale = if SOFTMAX { summary.spread.recip() } else { (summary.spread / N as f32 + epsilon).rsqrt() };
    #[unroll]
    for turn in 0..QUADS {
        let (quad, distance) = (member + turn * TEAM, quads[turn] - summary.centre.splat());
        let result = if SOFTMAX {
            distance.exp() * scale.splat()
        } else {
            let (gain, bias) = (gain.line::<4>(left / 4 + quad), bias.line::<4>(left / 4 + quad));
            distance * scale.splat() * gain.cast::<f32>() + bias.cast::<f32>()
        };
        y.write_line((0, row, quad), result.cast::<F>());
    }
}

/// Writes a pair of figures for each chunk of each row.
#[kernel(workgroup = 256)]
pub(super) fn summarise_chunks<F: Float, O, R, N, C, const SOFTMAX: bool>(
    #[strided] x: &Tensor<F, (O, R, N)>,
    #[tile(1, 1, 2)] summaries: &mut Tensor<f32, (O, R, C)>,
) {
    let (outer, row, pair) = summaries.origin();
    let left = pair / 2 * CHUNK;
    let mut quads = [Line::splat(0.0); CHUNK / 4 / 256];
    #[unroll]
    for turn in 0..quads.len() {
        quads[turn] = x.line::<4>((outer, row, left / 4 + local_id() + turn * 256)).cast::<f32>();
    }
    let summary = summarise::<SOFTMAX>(&quads, 256, CHUNK.min(N - left));
    if local_id() == 0 {
        summaries.write_line((0, 0, 0), Line::from_array([summary.centre, summary.spread]));
    }
}
