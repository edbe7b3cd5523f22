//! The kernels of layer norm, by the corrected two-pass algorithm.

use super::{CHUNK, FIGURES, ROW};
use crate::block::{Block, BlockAxis, One};
use crate::element::Real;
use crate::prelude::*;

#[derive(Clone, Copy)]
struct Moments<R> {
    /// The mean, nearly.
    centre: Block<f32, (R, One)>,
    /// What rounding took from it. That counts where the spread is small beside the mean.
    rest: Block<f32, (R, One)>,
    /// The sum of the squared distances from the mean.
    spread: Block<f32, (R, One)>,
}

#[device_fn]
impl<R: BlockAxis> Moments<R> {
    /// From the sums of `count` distances from `centre`, and of their squares.
    fn corrected([centre, drift, squares]: [Block<f32, (R, One)>; 3], count: u32) -> Self {
        let rest = drift.map(|drift| drift.fast_div(count as f32));
        let spread = (squares - rest * drift).map(|spread| select(spread < 0.0, 0.0, spread));
        Self {
            centre,
            rest,
            spread,
        }
    }

    /// Distances from each row's `first` element are small where the spread is, and zero in a
    /// constant row.
    fn of<C>(x: Block<f32, (R, C)>, first: Block<f32, (R, One)>, count: u32) -> Self {
        let centre = first
            + (x - first)
                .sum_along::<1>()
                .map(|sum| sum.fast_div(count as f32));
        let distances = x - centre;
        let squares = (distances * distances).sum_along::<1>();
        Self::corrected([centre, distances.sum_along::<1>(), squares], count)
    }

    fn standardise<C>(self, x: Block<f32, (R, C)>, count: u32, epsilon: f32) -> Block<f32, (R, C)> {
        let scale = self
            .spread
            .map(|spread| (spread.fast_div(count as f32) + epsilon).rsqrt());
        // As two subtractions, a driver might add `rest` to the centre first, and lose it.
        (x - self.centre) * scale - self.rest * scale
    }
}

#[kernel]
pub(super) fn normalise_rows<F: Real, O, R, N, const ROWS: usize>(
    x: &Tensor<F, (O, R, N)>,
    gain: &Tensor<F, (N,)>,
    bias: &Tensor<F, (N,)>,
    epsilon: f32,
    #[block(1, ROWS, ..)] y: &mut Tensor<F, (O, R, N)>,
) {
    let (outer, rows, columns) = y.spans();
    let own = x.load((outer, rows, columns)).cast::<f32>();
    let first = Block::from_fn((rows, One), |(row, _)| {
        x.get_or((outer, row, 0), 0.0) as f32
    });
    let standard = Moments::of(own, first, N).standardise(own, N, epsilon);
    y.store(
        (standard * gain.load((columns,)).cast::<f32>() + bias.load((columns,)).cast::<f32>())
            .cast::<F>(),
    );
}

/// Writes the [`Moments`] of each chunk of each row.
#[kernel]
pub(super) fn measure_chunks<F: Real, O, R, N, C>(
    x: &Tensor<F, (O, R, N)>,
    #[block(1, ROW, 1)] centres: &mut Tensor<f32, (O, R, C)>,
    #[block(1, ROW, 1)] rests: &mut Tensor<f32, (O, R, C)>,
    #[block(1, ROW, 1)] spreads: &mut Tensor<f32, (O, R, C)>,
) {
    let (outer, row, chunk) = centres.spans();
    let Some(columns) = x.spans_along::<2, CHUNK>().nth(chunk as u32) else {
        return;
    };
    let first = Block::full(
        (row, One),
        x.get_or((outer, row.start(), columns.start()), 0.0) as f32,
    );
    let moments = Moments::of(
        x.load((outer, row, columns)).cast::<f32>(),
        first,
        columns.end() - columns.start(),
    );
    centres.store(moments.centre);
    rests.store(moments.rest);
    spreads.store(moments.spread);
}

#[kernel]
pub(super) fn norm_chunks<F: Real, O, R, N, C>(
    x: &Tensor<F, (O, R, N)>,
    gain: &Tensor<F, (N,)>,
    bias: &Tensor<F, (N,)>,
    epsilon: f32,
    centres: &Tensor<f32, (O, R, C)>,
    rests: &Tensor<f32, (O, R, C)>,
    spreads: &Tensor<f32, (O, R, C)>,
    #[block(1, ROW, CHUNK)] y: &mut Tensor<F, (O, R, N)>,
) {
    let (outer, row, columns) = y.spans();
    let mut centre = Block::full((row, One), centres.get_or((outer, row.start(), 0), 0.0));
    let mut drift = Block::full((row, One), 0.0f32);
    let mut squares = drift;
    // The first pass moves the centre from the first chunk's to the row's.
    #[unroll]
    for _ in 0..2 {
        centre += drift.map(|drift| drift.fast_div(N as f32));
        (drift, squares) = (Block::full((row, One), 0.0), Block::full((row, One), 0.0));
        for chunks in centres.spans_along::<2, FIGURES>() {
            let place = (outer, row, chunks);
            let counts = Block::from_fn((row, chunks), |(_, chunk)| {
                CHUNK.min(N - chunk as u32 * CHUNK) as f32
            });
            let totals = counts * (centres.load(place) - centre) + counts * rests.load(place);
            drift += totals.sum_along::<1>();
            squares +=
                (spreads.load(place) + totals * totals * counts.fast_recip()).sum_along::<1>();
        }
    }
    let own = x.load((outer, row, columns)).cast::<f32>();
    let standard = Moments::corrected([centre, drift, squares], N).standardise(own, N, epsilon);
    y.store(
        (standard * gain.load((columns,)).cast::<f32>() + bias.load((columns,)).cast::<f32>())
            .cast::<F>(),
    );
}
