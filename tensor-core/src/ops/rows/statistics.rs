//! Summaries of a row, or of a chunk of one, that a team of invocations holds in its registers.

use crate::prelude::*;

pub(super) const WORKGROUP: usize = 256;
/// The elements in one load.
pub(super) const QUAD: usize = 4;
/// A row too long for one workgroup's registers is summarised in chunks of this many elements.
pub(super) const CHUNK: usize = 4096;

/// For softmax, the maximum and the sum of `exp(x - maximum)`. For layer norm, the mean and the
/// sum of squared distances from it.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    pub centre: f32,
    pub spread: f32,
}

/// The maximum or the sum over each `team` of neighbouring invocations.
#[device_fn]
fn across_team(value: f32, team: u32, maximum: bool) -> f32 {
    let together = subgroup_size().min(team);
    let mut total = value;
    #[unroll]
    for bit in 0..team.ilog2() {
        if 1 << bit < together {
            total = combine(total, subgroup_shuffle_xor(total, 1 << bit), maximum);
        }
    }
    if together < team {
        let mut totals = Shared::<f32, WORKGROUP>::new();
        if local_id() % together == 0 {
            totals[local_id() / together] = total;
        }
        barrier();
        let first = local_id() / team * (team / together);
        total = totals[first];
        for other in 1..team / together {
            total = combine(total, totals[(first + other) % WORKGROUP], maximum);
        }
    }
    total
}

#[device_fn]
fn combine(a: f32, b: f32, maximum: bool) -> f32 {
    if maximum { a.fast_max(b) } else { a + b }
}

/// This invocation's quad number `turn`, with `filler` in the lanes past `count`.
#[device_fn]
fn within(
    quad: Line<f32, QUAD>,
    (team, turn): (u32, u32),
    count: u32,
    filler: f32,
) -> Line<f32, QUAD> {
    let places =
        Line::from_array([0, 1, 2, 3]) + (QUAD * (local_id() % team + turn * team)).splat();
    select(places.lanes_lt(count.splat()), quad, filler.splat())
}

/// Summarises the first `count` elements of a team's quads.
#[device_fn]
pub(super) fn summarise<const SOFTMAX: bool>(
    quads: &[Line<f32, QUAD>],
    team: u32,
    count: u32,
) -> Summary {
    // A finite maximum keeps a chunk of negative infinities from making NaN of its neighbours.
    let identity: f32 = if SOFTMAX { f32::MIN } else { 0.0 };
    let mut partial = identity.splat::<QUAD>();
    #[unroll]
    for turn in 0..quads.len() {
        let quad = within(quads[turn], (team, turn), count, identity);
        partial = if SOFTMAX {
            partial.fast_max(quad)
        } else {
            partial + quad
        };
    }
    let centre = if SOFTMAX {
        across_team(
            partial[0]
                .fast_max(partial[1])
                .fast_max(partial[2].fast_max(partial[3])),
            team,
            true,
        )
    } else {
        across_team(partial.sum(), team, false) / count as f32
    };
    partial = 0.0;
    #[unroll]
    for turn in 0..quads.len() {
        let distance = quads[turn] - centre.splat();
        partial += within(
            if SOFTMAX {
                distance.exp()
            } else {
                distance * distance
            },
            (team, turn),
            count,
            0.0,
        );
    }
    Summary {
        centre,
        spread: across_team(partial.sum(), team, false),
    }
}

/// The summary of one chunk of a row of `width` elements, and how many of those are in the chunk.
#[device_fn]
fn chunk_summary<P: Float, O, R, C>(
    summaries: &Tensor<P, (O, R, C)>,
    (outer, row, chunk): (u32, u32, u32),
    width: u32,
) -> (Summary, u32) {
    let part = summaries.line::<2>((outer, row, chunk)).cast::<f32>();
    (
        Summary {
            centre: part[0],
            spread: part[1],
        },
        CHUNK.min(width - chunk * CHUNK),
    )
}

/// Merges the summaries of one row's chunks, which lie in pairs along the last axis.
#[device_fn]
pub(super) fn merge<const SOFTMAX: bool, P: Float, O, R, C>(
    summaries: &Tensor<P, (O, R, C)>,
    (outer, row): (u32, u32),
    width: u32,
) -> Summary {
    let mut centre: f32 = if SOFTMAX { f32::MIN } else { 0.0 };
    for chunk in (local_id()..width.div_ceil(CHUNK)).step_by(workgroup_size()) {
        let (part, count) = chunk_summary(summaries, (outer, row, chunk), width);
        centre = if SOFTMAX {
            centre.fast_max(part.centre)
        } else {
            centre + part.centre * (count as f32 / width as f32)
        };
    }
    let centre = across_team(centre, workgroup_size(), SOFTMAX);
    let mut spread = 0.0;
    for chunk in (local_id()..width.div_ceil(CHUNK)).step_by(workgroup_size()) {
        let (part, count) = chunk_summary(summaries, (outer, row, chunk), width);
        let distance = part.centre - centre;
        spread += if SOFTMAX {
            part.spread * distance.exp()
        } else {
            part.spread + count as f32 * distance * distance
        };
    }
    Summary {
        centre,
        spread: across_team(spread, workgroup_size(), false),
    }
}
