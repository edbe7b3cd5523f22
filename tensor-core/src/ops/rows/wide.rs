//! Hand-scheduled softmax and layer norm, for long rows on a device without a pipeline.

use super::CHUNK;
use super::statistics::{FIGURES, QUAD, WORKGROUP, merge, summarise};
use crate::element::Real;
use crate::error::Result;
use crate::ops::folding::View3;
use crate::prelude::*;

pub(super) fn launch<const SOFTMAX: bool, F: Real>(
    x: &View3<'_, F>,
    [gain, bias]: [&View<'_, F, (usize,)>; 2],
    epsilon: f32,
    y: &mut ViewMut<'_, F, (usize, usize, usize)>,
) -> Result<()> {
    let (outer, rows, width) = x.shape();
    match width {
        ..=8192 => normalise_rows::<SOFTMAX, 8, false>::launch(x, gain, bias, epsilon, x, y),
        8193..=16384 => normalise_rows::<SOFTMAX, 16, false>::launch(x, gain, bias, epsilon, x, y),
        _ => {
            let shape = (outer, rows, FIGURES * width.div_ceil(CHUNK));
            let mut summaries = Tensor::<f32, _>::unwritten(x.device(), shape)?;
            summarise_chunks::<SOFTMAX>::launch(x, &mut summaries)?;
            normalise_rows::<SOFTMAX, 4, true>::launch(x, gain, bias, epsilon, &summaries, y)
        }
    }
}

/// Normalises a row in one pass, with `QUADS` quads in each invocation. If `CHUNKED`, a workgroup
/// holds only a chunk, and the row's summary comes from `summaries`.
#[kernel(workgroup = WORKGROUP)]
fn normalise_rows<
    F: Real,
    P: Real,
    O,
    R,
    N,
    const SOFTMAX: bool,
    const QUADS: usize,
    const CHUNKED: bool,
>(
    #[strided] x: &Tensor<F, (O, R, N)>,
    #[strided] gain: &Tensor<F, (usize,)>,
    #[strided] bias: &Tensor<F, (usize,)>,
    epsilon: f32,
    summaries: &Tensor<P, (O, R, usize)>,
    #[strided]
    #[tile(1, 1, QUAD * WORKGROUP * QUADS)]
    y: &mut Tensor<F, (O, R, N)>,
) {
    let (outer, row, left) = y.origin();
    let mut quads = [Line::splat(0.0); QUADS];
    #[unroll]
    for turn in 0..QUADS {
        quads[turn] = x
            .line::<QUAD>((outer, row, left / QUAD + local_id() + turn * WORKGROUP))
            .cast::<f32>();
    }
    let summary = if CHUNKED {
        merge::<SOFTMAX, _, _, _, _>(summaries, (outer, row), N)
    } else {
        let first = x.line::<QUAD>((outer, row, 0))[0] as f32;
        summarise::<SOFTMAX>(&quads, first, N)
    };
    let scale = if SOFTMAX {
        summary.spread.fast_recip()
    } else {
        (summary.spread.fast_div(N as f32) + epsilon).rsqrt()
    };
    #[unroll]
    for turn in 0..QUADS {
        let quad = local_id() + turn * WORKGROUP;
        let distance = quads[turn] - summary.centre.splat();
        let result = if SOFTMAX {
            distance.exp() * scale.splat()
        } else {
            let gain = gain.line::<QUAD>(left / QUAD + quad).cast::<f32>();
            let bias = bias.line::<QUAD>(left / QUAD + quad).cast::<f32>();
            // As two subtractions, a driver might add `rest` to the centre first, and lose it.
            distance.mul_add(scale.splat(), (-summary.rest * scale).splat()) * gain + bias
        };
        y.write_line((0, 0, quad), result.cast::<F>());
    }
}

/// Writes the summary of each chunk of each row.
#[kernel(workgroup = WORKGROUP)]
fn summarise_chunks<F: Real, O, R, N, C, const SOFTMAX: bool>(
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
    let summary = summarise::<SOFTMAX>(&quads, first, CHUNK.min(N - left));
    if local_id() == 0 {
        summaries.write_line((0, 0, 0), summary.to_line());
    }
}
