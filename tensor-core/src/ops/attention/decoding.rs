//! Attention of one query at a time, whose keys are shared out among invocations and workgroups.
//!
//! A *team* of neighbouring invocations takes one key at each step, with eight of its elements for
//! each invocation. Every team keeps a softmax of its own, and these are merged only at the end.

use super::partials::{FIGURES, Partial, merge};
use super::rules::{Rules, check_position, overlaid};
use crate::element::Real;
use crate::lang::Item;
use crate::prelude::*;

/// The elements of a key that one invocation takes.
pub(super) const KEY_LINE: usize = 8;
/// How many steps' products a team sums at once through shared memory. No `LINE` is shorter.
const ROUND: usize = 4;

/// A workgroup takes `MEMBERS` heads of a group through one split of their keys, and sums
/// `TEAM * LINE` columns of the values. If it `IS_SPLIT`, the sums are left undivided, and their peak
/// and total follow them.
#[kernel(workgroup = WORKGROUP)]
pub(super) fn decode<
    F: Real,
    C: Real,
    O: Real,
    E,
    Batch,
    Heads,
    Queries,
    Groups,
    Members,
    Keys,
    Head,
    Width,
    Splits,
    Columns,
    const WORKGROUP: usize,
    const TEAM: usize,
    const STEPS: usize,
    const LINE: usize,
    const MEMBERS: usize,
    const IS_SPLIT: bool,
>(
    #[strided] q: &Tensor<F, (Batch, Heads, Queries, Head)>,
    #[strided] k: &Tensor<C, (Batch, Groups, Keys, Head)>,
    #[strided] v: &Tensor<C, (Batch, Groups, Keys, Width)>,
    #[strided] positions: Option<&Tensor<u32, (Batch, Queries)>>,
    #[strided] padding: Option<&Tensor<E, (Batch, Keys)>>,
    #[strided] mask: Option<&Tensor<bool, (Batch, Heads, Queries, Keys)>>,
    #[strided] bias: Option<&Tensor<F, (Batch, Heads, Queries, Keys)>>,
    rules: Rules,
    #[tile(1, 1, 1, MEMBERS, 1, TEAM * LINE + IS_SPLIT as usize * FIGURES)] out: &mut Tensor<
        O,
        (Batch, Queries, Groups, Members, Splits, Columns),
    >,
) {
    let (batch, query, group, first_member, split, left) = out.origin();
    let first_head = group * Members + first_member;
    let (team, lane) = (local_id() / TEAM, local_id() % TEAM);
    let teams = WORKGROUP / TEAM;
    let value_line = left / (TEAM * LINE + IS_SPLIT as usize * FIGURES) * TEAM + lane;
    let is_masked = padding.is_some() | mask.is_some() | bias.is_some();
    let mut scratch = Shared::<f32, { WORKGROUP * LINE }>::new();

    let mut queries = Shared::<Line<f32, KEY_LINE>, { MEMBERS * TEAM }>::new();
    let own = q.line::<KEY_LINE>((batch, first_head + team.min(MEMBERS - 1), query, lane));
    check_position(positions, k, (batch, query));
    let mut end = rules.end(positions, (batch, query), (Queries, Keys));
    let mut first = rules.first(end);
    if IS_SPLIT {
        // The splits share the keys that are seen, so the time follows those and not the cache's size.
        let share = (end - first)
            .div_ceil(Splits.max(1))
            .next_multiple_of(teams);
        first = (first + split * share).min(end);
        end = end.min(first + share);
    }

    if team < MEMBERS {
        queries[local_id()] = own.cast::<f32>();
    }

    let mut peaks = [f32::MIN; MEMBERS];
    let mut totals = [0.0f32; MEMBERS];
    let mut sums = [Line::<f32, LINE>::splat(0.0); MEMBERS];
    for start in (first..end).step_by(teams * STEPS) {
        let key_of = |step: u32| start + step * teams + team;
        // Past the tensor's edge nothing is read.
        let rows: [u32; STEPS] =
            std::array::from_fn(|step| select(key_of(step) < end, key_of(step), Keys));
        let keys = rows.map(|row| k.line::<KEY_LINE>((batch, group, row, lane)).cast::<f32>());
        let values = rows.map(|row| {
            v.line::<LINE>((batch, group, row, value_line))
                .cast::<f32>()
        });
        // The queries are read after it at every turn. So a driver can't start on the products while
        // some loads are still to be issued, and wait for memory twice.
        barrier();

        let mut products: [[f32; STEPS]; MEMBERS] = std::array::from_fn(|member| {
            let query = queries[member * TEAM + lane];
            keys.map(|key| query.dot(key))
        });
        #[unroll]
        for member in 0..MEMBERS {
            sum_over_team::<TEAM, STEPS>(&mut products[member], &mut scratch);
        }
        products = products.map(|own| own.map(|product| product * rules.scale));
        if let Some(cap) = rules.cap {
            // This keeps the branch, where otherwise `tanh` would be computed for nothing.
            subgroup_barrier();
            products = products.map(|own| own.map(|product| cap * product.tanh()));
        }

        #[unroll]
        for member in 0..MEMBERS {
            let mut scores = products[member];
            let mut peak = peaks[member];
            #[unroll]
            for step in 0..STEPS {
                let key = key_of(step);
                let place = (batch, first_head + member, query, key);
                let score = overlaid(scores[step], padding, mask, bias, place);
                scores[step] = select(key < end, score, f32::NEG_INFINITY);
                peak = peak.fast_max(scores[step]);
            }
            let shrink = ((peaks[member] - peak) * rules.unit).exp2();
            peaks[member] = peak;
            totals[member] *= shrink;
            sums[member] *= shrink.splat();
            #[unroll]
            for step in 0..STEPS {
                let weight = ((scores[step] - peak) * rules.unit).exp2();
                totals[member] += weight;
                // A weight of zero would not cancel a value that is infinite or NaN.
                let is_hidden = is_masked & (scores[step] == f32::NEG_INFINITY);
                let value = select(is_hidden, Line::splat(0.0), values[step]);
                sums[member] = value.mul_add(weight.splat(), sums[member]);
            }
        }
    }

    // The teams of a subgroup merge by shuffles, and leave one result in a slot of shared memory.
    let slot_size = subgroup_size().max(TEAM);
    let slot = local_id() / slot_size;
    let mut figures = Shared::<Line<f32, 2>, { WORKGROUP / TEAM }>::new();
    #[unroll]
    for member in 0..MEMBERS {
        let peak = over_teams(TEAM, peaks[member], |a, b| a.fast_max(b));
        let shrink = ((peaks[member] - peak) * rules.unit).exp2();
        let total = over_teams(TEAM, totals[member] * shrink, |a, b| a + b);
        let sum = over_teams(TEAM, sums[member] * shrink, |a, b| a + b);
        if member > 0 {
            barrier();
        }
        if local_id() % slot_size < TEAM {
            #[unroll]
            for place in 0..LINE {
                scratch[(slot * TEAM + lane) * LINE + place] = sum[place];
            }
            if lane == 0 {
                figures[slot] = Line::from_array([peak, total]);
            }
        }
        barrier();

        let column = local_id();
        if column < TEAM * LINE {
            let all = merge((WORKGROUP / slot_size, teams), rules.unit, |slot| Partial {
                peak: figures[slot][0],
                total: figures[slot][1],
                sum: scratch[slot * TEAM * LINE + column],
            });
            out[(0, 0, 0, member, 0, column)] = select(IS_SPLIT, all.sum, all.mean()) as O;
            if IS_SPLIT && column < FIGURES {
                let figure = select(column == 0, all.peak, all.total);
                out[(0, 0, 0, member, 0, TEAM * LINE + column)] = figure as O;
            }
        }
    }
}

/// Replaces each of `parts` with its sum over the team.
#[device_fn]
fn sum_over_team<const TEAM: usize, const STEPS: usize>(
    parts: &mut [f32; STEPS],
    scratch: &mut SharedSlice<f32>,
) {
    if subgroup_size() >= TEAM {
        #[unroll]
        for bit in 0..TEAM.ilog2() {
            #[unroll]
            for step in 0..STEPS {
                parts[step] += subgroup_shuffle_xor(parts[step], 1 << bit);
            }
        }
    } else {
        let first = local_id() / TEAM * TEAM;
        #[unroll]
        for round in 0..STEPS / ROUND {
            #[unroll]
            for step in 0..ROUND {
                scratch[step * workgroup_size() + local_id()] =
                    std::mem::take(&mut parts[round * ROUND + step]);
            }
            barrier();
            for lane in 0..TEAM {
                #[unroll]
                for step in 0..ROUND {
                    parts[round * ROUND + step] += scratch[step * workgroup_size() + first + lane];
                }
            }
            barrier();
        }
    }
}

/// Combines the values that one lane has in each team of the subgroup.
#[device_fn]
fn over_teams<T: Item>(team: u32, value: T, combine: impl Fn(T, T) -> T) -> T {
    const LARGEST_SUBGROUP: usize = 128;
    let mut all = value;
    #[unroll]
    for bit in 0..(LARGEST_SUBGROUP / team).ilog2() {
        if team << bit < subgroup_size() {
            all = combine(all, subgroup_shuffle_xor(all, team << bit));
        }
    }
    all
}
