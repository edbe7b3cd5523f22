//! The softmax of one block of 16 queries, which one subgroup works out a turn of keys at a time.
//!
//! A fragment's elements are out of reach, so each subgroup has 16 rows of two scratch arrays:
//! scores pass through a *wide* one of f32, and weights through a *narrow* one of f16. An invocation
//! takes several rows, or shares one with another.

use crate::lang::{Accumulator, Fragment, MatrixA};
use crate::prelude::*;

/// The keys of one turn, and the columns that the scratch arrays hold.
pub(super) const KEYS: u32 = 32;
/// The quads in a row of scratch. The two spare ones spread a fragment over the banks.
pub(super) const PITCH: u32 = KEYS / 4 + 2;
/// A row's weights may sum to this in one turn before its maximum is raised.
const HEADROOM: f32 = 4096.0;
/// Past this, the rounding of a scaled maximum would show in f16 weights, and in the end swamp them.
const LARGEST_OFFSET: f32 = 4096.0;
/// The most rows that an invocation takes, which is in a subgroup of 8.
const MOST_ROWS: usize = 2;

pub(super) type Wide = SharedSlice<Line<f32, 4>>;
pub(super) type Narrow = SharedSlice<Line<f16, 4>>;

/// The running softmax of this invocation's rows.
#[derive(Clone, Copy)]
pub(super) struct Softmax {
    /// Scores are lowered by this. It lags behind the true maximum, by at most the headroom.
    maxima: [f32; MOST_ROWS],
    totals: [f32; MOST_ROWS],
}

#[device_fn]
impl Softmax {
    pub fn new() -> Self {
        Self {
            maxima: [f32::MIN; MOST_ROWS],
            totals: [0.0; MOST_ROWS],
        }
    }

    /// Turns the scores in `wide` into weights in `narrow`. `shown` has a bit for each key that a row
    /// may attend to. When a maximum has to be raised, which is rare, `sums` shrink to match.
    pub fn weigh(
        &mut self,
        (scale, shown): (f32, &[u32]),
        sums: &mut [Fragment<Accumulator>],
        wide: &mut Wide,
        narrow: &mut Narrow,
    ) {
        let mut gains = [0.0; own_rows()];
        let mut jumps = [false; own_rows()];
        let mut has_jumped = false;
        #[unroll]
        for own in 0..own_rows() {
            // One fused step for each score does, unless the maximum is far from zero.
            let offset = self.maxima[own] * scale;
            gains[own] = write_weights(
                &exponents(wide, (own, shown[own]), scale, offset),
                own,
                narrow,
            );
            let is_far = (offset.abs() > LARGEST_OFFSET) & (shown[own] != 0);
            jumps[own] = is_far | (gains[own] > HEADROOM);
            has_jumped |= jumps[own];
        }
        if subgroup_any(has_jumped) {
            let mut shrinks = [1.0; own_rows()];
            #[unroll]
            for own in 0..own_rows() {
                let mut scores = exponents(wide, (own, shown[own]), 1.0, 0.0);
                let highest = highest(&scores).fast_max(self.maxima[own]);
                // The other rows stay as they are, so that no key sways a query that doesn't see it.
                if in_either_half(jumps[own]) {
                    shrinks[own] = ((self.maxima[own] - highest) * scale).exp2();
                    self.maxima[own] = highest;
                    self.totals[own] *= shrinks[own];
                    #[unroll]
                    for place in 0..own_quads() {
                        scores[place] = (scores[place] - highest.splat()) * scale.splat();
                    }
                    gains[own] = write_weights(&scores, own, narrow);
                }
            }
            #[unroll]
            for column in (0..sums.len()).step_by(2) {
                spill([sums[column], sums[column + 1]], &shrinks, wide);
                sums[column] = Fragment::load(wide, corner(0), 4 * PITCH);
                sums[column + 1] = Fragment::load(wide, corner(16), 4 * PITCH);
            }
        }
        #[unroll]
        for own in 0..own_rows() {
            self.totals[own] += gains[own];
        }
        subgroup_barrier();
    }

    /// What each of this invocation's rows of sums must be multiplied by in the end.
    pub fn factors(&self) -> [f32; own_rows()] {
        let mut factors = [0.0; own_rows()];
        #[unroll]
        for own in 0..own_rows() {
            let total = if is_row_shared() {
                self.totals[own] + partner(self.totals[own])
            } else {
                self.totals[own]
            };
            factors[own] = select(total == 0.0, 0.0, total.fast_recip());
        }
        factors
    }
}

/// How many rows each invocation takes.
#[device_fn]
pub(super) fn own_rows() -> u32 {
    16u32.div_ceil(subgroup_size())
}

/// Where in the block this invocation's row number `own` is.
#[device_fn]
pub(super) fn block_row(own: u32) -> u32 {
    lane_id() % 16 + own * subgroup_size()
}

/// Where a quad of the block is, in either scratch array.
#[device_fn]
pub(super) fn scratch(row: u32, quad: u32) -> u32 {
    (16 * subgroup_id() + row) * PITCH + quad
}

/// The offset of the fragment that starts at `column`, in either scratch array.
#[device_fn]
pub(super) fn corner(column: u32) -> u32 {
    4 * scratch(0, 0) + column
}

#[device_fn]
pub(super) fn narrow_fragment(narrow: &Narrow, column: u32) -> Fragment<MatrixA> {
    Fragment::load(narrow, corner(column), 4 * PITCH)
}

/// Puts two fragments side by side in `wide`, once the subgroup is done with what was there.
#[device_fn]
pub(super) fn store_pair(pair: [Fragment<Accumulator>; 2], wide: &mut Wide) {
    subgroup_barrier();
    pair[0].store(wide, corner(0), 4 * PITCH);
    pair[1].store(wide, corner(16), 4 * PITCH);
    subgroup_barrier();
}

/// As [`store_pair`], with each row multiplied by its factor.
#[device_fn]
pub(super) fn spill(pair: [Fragment<Accumulator>; 2], factors: &[f32], wide: &mut Wide) {
    store_pair(pair, wide);
    #[unroll]
    for own in 0..own_rows() {
        #[unroll]
        for place in 0..own_quads() {
            wide[scratch(block_row(own), quad(place))] *= factors[own].splat();
        }
    }
    subgroup_barrier();
}

#[device_fn]
fn is_row_shared() -> bool {
    subgroup_size() > 16
}

/// The value of the invocation that has the other half of the row.
#[device_fn]
fn partner(value: f32) -> f32 {
    subgroup_shuffle_xor(value, 16)
}

/// Whether `vote` holds for any invocation of this row.
#[device_fn]
fn in_either_half(vote: bool) -> bool {
    if is_row_shared() {
        vote | (partner(select(vote, 1.0, 0.0)) > 0.0)
    } else {
        vote
    }
}

/// How many quads of a row each of its invocations takes.
#[device_fn]
fn own_quads() -> u32 {
    KEYS / 4 / subgroup_size().div_ceil(16)
}

/// Which quad of its row this invocation takes at `place`. Some rows take each pair in reverse, so
/// that no two invocations meet in a bank.
#[device_fn]
fn quad(place: u32) -> u32 {
    let skew = (lane_id() / 4 + lane_id() / 8) % 2;
    lane_id() / 16 * own_quads() + place / 2 * 2 + (place + skew) % 2
}

/// This invocation's scores in one row, scaled and lowered. A hidden key gets negative infinity.
#[device_fn]
fn exponents(
    wide: &Wide,
    (own, shown): (u32, u32),
    scale: f32,
    offset: f32,
) -> [Line<f32, 4>; own_quads()] {
    let mut exponents = [Line::splat(0.0); own_quads()];
    #[unroll]
    for place in 0..own_quads() {
        exponents[place] =
            wide[scratch(block_row(own), quad(place))].mul_add(scale.splat(), (-offset).splat());
    }
    if shown != u32::MAX {
        #[unroll]
        for place in 0..own_quads() {
            let bits = (shown >> (4 * quad(place))).splat() & Line::from_array([1, 2, 4, 8]);
            exponents[place] = select(
                bits.lanes_ne(0u32.splat()),
                exponents[place],
                f32::NEG_INFINITY.splat(),
            );
        }
    }
    exponents
}

/// Gives the sum of the weights too.
#[device_fn]
fn write_weights(exponents: &[Line<f32, 4>], own: u32, narrow: &mut Narrow) -> f32 {
    let mut total = Line::<f32, 4>::splat(0.0);
    #[unroll]
    for place in 0..exponents.len() {
        let weights = exponents[place].exp2();
        total += weights;
        narrow[scratch(block_row(own), quad(place))] = weights.cast::<f16>();
    }
    total.sum()
}

/// The highest of a whole row.
#[device_fn]
fn highest(scores: &[Line<f32, 4>]) -> f32 {
    let mut lanes = scores[0];
    #[unroll]
    for place in 1..scores.len() {
        lanes = lanes.fast_max(scores[place]);
    }
    let own = lanes[0]
        .fast_max(lanes[1])
        .fast_max(lanes[2].fast_max(lanes[3]));
    if is_row_shared() {
        own.fast_max(partner(own))
    } else {
        own
    }
}
