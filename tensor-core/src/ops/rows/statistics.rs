//! Summaries of a row, or of a chunk of one, that a workgroup holds in its registers.

use super::CHUNK;
use crate::element::Real;
use crate::prelude::*;

pub(super) const WORKGROUP: usize = 256;
/// The elements in one load.
pub(super) const QUAD: usize = 4;

/// For softmax, the maximum and the sum of `exp(x - maximum)`. For layer norm, the mean and the
/// sum of squared distances from it.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub centre: f32,
    /// What rounding took from the mean. It counts where the spread is small beside the mean.
    pub rest: f32,
    pub spread: f32,
}

/// The figures that a stored [`Summary`] takes.
pub(super) const FIGURES: usize = 4;

#[device_fn]
impl Summary {
    /// From a mean that is nearly right, and the sums of the distances from it and of their squares.
    /// This is the corrected two-pass algorithm.
    fn corrected(centre: f32, sums: Line<f32, 2>, count: u32) -> Self {
        let rest = sums[0].fast_div(count as f32);
        let spread = sums[1] - rest * sums[0];
        Self {
            centre,
            rest,
            spread: select(spread < 0.0, 0.0, spread),
        }
    }

    /// The sum of the distances from `origin` to the `count` elements behind this mean.
    fn distances_from(self, origin: f32, count: f32) -> f32 {
        count.mul_add(self.centre - origin, count * self.rest)
    }

    pub fn to_line(self) -> Line<f32, FIGURES> {
        Line::from_array([self.centre, self.spread, self.rest, 0.0])
    }
}

/// The maximum or the sum over the workgroup, lane by lane.
#[device_fn]
fn lanes_across<const L: usize>(value: Line<f32, L>, maximum: bool) -> Line<f32, L> {
    let mut total = value;
    #[unroll]
    for bit in 0..WORKGROUP.ilog2() {
        if 1 << bit < subgroup_size() {
            total = combine(total, subgroup_shuffle_xor(total, 1 << bit), maximum);
        }
    }
    let mut totals = Shared::<Line<f32, L>, WORKGROUP>::new();
    if local_id() % subgroup_size() == 0 {
        totals[local_id() / subgroup_size()] = total;
    }
    barrier();
    total = totals[0];
    for other in 1..WORKGROUP / subgroup_size() {
        total = combine(total, totals[other % WORKGROUP], maximum);
    }
    total
}

#[device_fn]
fn across(value: f32, maximum: bool) -> f32 {
    lanes_across::<1>(value.splat(), maximum)[0]
}

#[device_fn]
fn combine<const L: usize>(a: Line<f32, L>, b: Line<f32, L>, maximum: bool) -> Line<f32, L> {
    if maximum { a.fast_max(b) } else { a + b }
}

/// This invocation's quad number `turn`, with `filler` in the lanes past `count`.
#[device_fn]
fn within(quad: Line<f32, QUAD>, turn: u32, count: u32, filler: f32) -> Line<f32, QUAD> {
    let places = Line::from_array([0, 1, 2, 3]) + (QUAD * (local_id() + turn * WORKGROUP)).splat();
    select(places.lanes_lt(count.splat()), quad, filler.splat())
}

/// Summarises the first `count` elements of the workgroup's quads, of which `first` is the first.
#[device_fn]
pub(super) fn summarise<const SOFTMAX: bool>(
    quads: &[Line<f32, QUAD>],
    first: f32,
    count: u32,
) -> Summary {
    if SOFTMAX {
        exponentials(quads, count)
    } else {
        moments(quads, first, count)
    }
}

#[device_fn]
fn exponentials(quads: &[Line<f32, QUAD>], count: u32) -> Summary {
    // A finite maximum keeps a chunk of negative infinities from making NaN of its neighbours.
    let mut highest = f32::MIN.splat::<QUAD>();
    #[unroll]
    for turn in 0..quads.len() {
        highest = highest.fast_max(within(quads[turn], turn, count, f32::MIN));
    }
    let own = highest[0]
        .fast_max(highest[1])
        .fast_max(highest[2].fast_max(highest[3]));
    let centre = across(own, true);
    let mut total = Line::<f32, QUAD>::splat(0.0);
    #[unroll]
    for turn in 0..quads.len() {
        total += within((quads[turn] - centre.splat()).exp(), turn, count, 0.0);
    }
    Summary {
        centre,
        rest: 0.0,
        spread: across(total.sum(), false),
    }
}

#[device_fn]
fn moments(quads: &[Line<f32, QUAD>], first: f32, count: u32) -> Summary {
    // Distances from one of the elements are small where the spread is, and zero in a constant row.
    let mut total = Line::<f32, QUAD>::splat(0.0);
    #[unroll]
    for turn in 0..quads.len() {
        total += within(quads[turn] - first.splat(), turn, count, 0.0);
    }
    let centre = first + across(total.sum(), false).fast_div(count as f32);
    let mut distances = Line::<f32, QUAD>::splat(0.0);
    let mut squares = Line::<f32, QUAD>::splat(0.0);
    #[unroll]
    for turn in 0..quads.len() {
        let distance = within(quads[turn] - centre.splat(), turn, count, 0.0);
        distances += distance;
        squares += distance * distance;
    }
    let sums = Line::from_array([distances.sum(), squares.sum()]);
    Summary::corrected(centre, lanes_across(sums, false), count)
}

/// The summary of one chunk of a row of `width` elements, and how many of those are in the chunk.
#[device_fn]
fn chunk_summary<P: Real, O, R, C>(
    summaries: &Tensor<P, (O, R, C)>,
    (outer, row, chunk): (u32, u32, u32),
    width: u32,
) -> (Summary, f32) {
    let line = summaries.line::<FIGURES>((outer, row, chunk)).cast::<f32>();
    let summary = Summary {
        centre: line[0],
        spread: line[1],
        rest: line[2],
    };
    (summary, CHUNK.min(width - chunk * CHUNK) as f32)
}

/// Merges the summaries of one row's chunks, which lie along the last axis.
#[device_fn]
pub(super) fn merge<const SOFTMAX: bool, P: Real, O, R, C>(
    summaries: &Tensor<P, (O, R, C)>,
    (outer, row): (u32, u32),
    width: u32,
) -> Summary {
    let (first, _) = chunk_summary(summaries, (outer, row, 0), width);
    let mut own: f32 = if SOFTMAX { f32::MIN } else { 0.0 };
    for chunk in (local_id()..width.div_ceil(CHUNK)).step_by(WORKGROUP) {
        let (part, count) = chunk_summary(summaries, (outer, row, chunk), width);
        own = if SOFTMAX {
            own.fast_max(part.centre)
        } else {
            own + part.distances_from(first.centre, count)
        };
    }
    let all = across(own, SOFTMAX);
    let centre = if SOFTMAX {
        all
    } else {
        first.centre + all.fast_div(width as f32)
    };
    let mut distances = 0.0;
    let mut spread = 0.0;
    for chunk in (local_id()..width.div_ceil(CHUNK)).step_by(WORKGROUP) {
        let (part, count) = chunk_summary(summaries, (outer, row, chunk), width);
        if SOFTMAX {
            spread += part.spread * (part.centre - centre).exp();
        } else {
            let total = part.distances_from(centre, count);
            distances += total;
            spread += part.spread + total * total.fast_div(count);
        }
    }
    if SOFTMAX {
        Summary {
            centre,
            rest: 0.0,
            spread: across(spread, false),
        }
    } else {
        let sums = lanes_across(Line::from_array([distances, spread]), false);
        Summary::corrected(centre, sums, width)
    }
}
