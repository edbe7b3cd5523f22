//! The kernels of softmax and layer norm.

use super::statistics::{CHUNK, FIGURES, QUAD, WORKGROUP, merge, summarise};
use crate::element::Real;
use crate::prelude::*;

/// Normalises rows in one pass: each `TEAM` of invocations holds `QUADS` quads apiece. If `CHUNKED`,
/// a team holds only a chunk, and the row's summary comes from `summaries`.
#[kernel(workgroup = WORKGROUP)]
pub(super) fn normalise_rows<
    F: Real,
    P: Real,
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
    #[tile(1, WORKGROUP / TEAM, QUAD * TEAM * QUADS)]
    y: &mut Tensor<F, (O, R, N)>,
) {
    let (outer, top, left) = y.origin();
    let (row, member) = (local_id() / TEAM, local_id() % TEAM);
    let mut quads = [Line::splat(0.0); QUADS];
    #[unroll]
    for turn in 0..QUADS {
        quads[turn] = x
            .line::<QUAD>((outer, top + row, left / QUAD + member + turn * TEAM))
            .cast::<f32>();
    }
    let summary = if CHUNKED {
        merge::<SOFTMAX, _, _, _, _>(summaries, (outer, top), N)
    } else {
        let first = x.line::<QUAD>((outer, top + row, 0))[0] as f32;
        summarise::<SOFTMAX>(&quads, first, TEAM, N)
    };
    let scale = if SOFTMAX {
        summary.spread.fast_recip()
    } else {
        (summary.spread.fast_div(N as f32) + epsilon).rsqrt()
    };
    #[unroll]
    for turn in 0..QUADS {
        let quad = member + turn * TEAM;
        let distance = quads[turn] - summary.centre.splat();
        let result = if SOFTMAX {
            distance.exp() * scale.splat()
        } else {
            let gain = gain.line::<QUAD>(left / QUAD + quad).cast::<f32>();
            let bias = bias.line::<QUAD>(left / QUAD + quad).cast::<f32>();
            // As two subtractions, a driver might add `rest` to the centre first, and lose it.
            distance.mul_add(scale.splat(), (-summary.rest * scale).splat()) * gain + bias
        };
        y.write_line((0, row, quad), result.cast::<F>());
    }
}

/// Writes the summary of each chunk of each row.
#[kernel(workgroup = WORKGROUP)]
pub(super) fn summarise_chunks<F: Real, O, R, N, C, const SOFTMAX: bool>(
    #[strided] x: &Tensor<F, (O, R, N)>,
    #[tile(1, 1, FIGURES)] summaries: &mut Tensor<f32, (O, R, C)>,
) {
    let (outer, row, figure) = summaries.origin();
    let left = figure / FIGURES * CHUNK;
    let mut quads = [Line::splat(0.0); CHUNK / QUAD / WORKGROUP];
    #[unroll]
    for turn in 0..quads.len() {
        quads[turn] = x
            .line::<QUAD>((outer, row, left / QUAD + local_id() + turn * WORKGROUP))
            .cast::<f32>();
    }
    let first = x.line::<QUAD>((outer, row, left / QUAD))[0] as f32;
    let summary = summarise::<SOFTMAX>(&quads, first, WORKGROUP, CHUNK.min(N - left));
    if local_id() == 0 {
        summaries.write_line((0, 0, 0), summary.to_line());
    }
}
