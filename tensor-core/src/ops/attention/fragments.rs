//! f16 attention on tensor cores. Each subgroup takes its own queries through the keys.
//!
//! A fragment's elements are out of reach, so scores and sums pass through shared memory whenever a
//! row needs its own arithmetic. Sums are rescaled only when a row's maximum jumps, which is rare.

use super::Options;
use crate::lang::{Accumulator, Fragment, MatrixA, MatrixB};
use crate::prelude::*;

/// The keys of one turn, and the columns that the scratch arrays hold.
const KEYS: u32 = 32;
/// Rows of 32 have a spare line, which spreads them over the banks.
const WIDE_PITCH: u32 = KEYS / 4 + 1;
const NARROW_PITCH: u32 = KEYS / 8 + 1;
/// A weight may reach 2 to this power before its row is rescaled.
const HEADROOM: f32 = 8.0;

/// A workgroup takes `QUERIES` queries, whose heads have at most `HEAD` elements.
#[kernel(workgroup = WORKGROUP, shared_bytes = 32 * 1024)]
pub(super) fn fragment_attention<
    F: Float,
    E,
    Batch,
    Heads,
    Queries,
    Keys,
    Head,
    const HEAD: usize,
    const QUERIES: usize,
    const WORKGROUP: usize,
>(
    #[strided] q: &Tensor<F, (Batch, Heads, Queries, Head)>,
    #[strided] k: &Tensor<F, (Batch, Heads, Keys, Head)>,
    #[strided] v: &Tensor<F, (Batch, Heads, Keys, Head)>,
    mask: &Tensor<E, (usize, usize)>,
    options: Options,
    #[strided]
    #[tile(1, 1, QUERIES, ..)]
    out: &mut Tensor<F, (Batch, Heads, Queries, Head)>,
) {
    let (batch, head, first_query, _) = out.origin();
    let team = Team::<QUERIES> {};
    let (blocks, columns, pitch) = (team.rows() / 16, HEAD / 16, HEAD / 8 + 1);
    let mut keys = Shared::<Line<f16, 8>, { KEYS * pitch }>::new();
    let mut values = Shared::<Line<f16, 8>, { KEYS * pitch }>::new();
    let mut biases = Shared::<Line<f32, 4>, { KEYS as usize / 4 }>::new();
    let mut wide = Shared::<Line<f32, 4>, { QUERIES * WIDE_PITCH }>::new();
    let mut narrow = Shared::<Line<f16, 8>, { QUERIES * NARROW_PITCH }>::new();

    let first = stage_queries(q, (batch, head, first_query, 0), team, &mut narrow);
    let mut queries = [first; blocks * columns];
    #[unroll]
    for place in 1..blocks * columns {
        let (block, column) = (place / columns, place % columns);
        queries[place] = stage_queries(q, (batch, head, first_query + 16 * block, column), team, &mut narrow);
    }
    let mut sums = [Fragment::<Accumulator>::zeroed(); blocks * columns];
    let (mut maxima, mut totals) = ([f32::MIN; team.turns()], [0.0; team.turns()]);
    let (mut k_octets, mut v_octets) =
        (fetch::<HEAD, _, _, _, _, _>(k, (batch, head, 0)), fetch::<HEAD, _, _, _, _, _>(v, (batch, head, 0)));
    let mut bias = options.key_bias(mask, (batch, local_id() % KEYS), Keys);

    for first_key in (0..options.visible_keys(first_query + QUERIES - 1, (Queries, Keys))).step_by(KEYS) {
        barrier();
        stage::<HEAD, _>(&k_octets, &mut keys);
        stage::<HEAD, _>(&v_octets, &mut values);
        if local_id() < KEYS {
            biases[local_id() / 4][local_id() % 4] = bias;
        }
        barrier();
        k_octets = fetch::<HEAD, _, _, _, _, _>(k, (batch, head, first_key + KEYS));
        v_octets = fetch::<HEAD, _, _, _, _, _>(v, (batch, head, first_key + KEYS));
        bias = options.key_bias(mask, (batch, first_key + KEYS + local_id() % KEYS), Keys);

        #[unroll]
        for key in (0..KEYS).step_by(16) {
            let mut scores = [Fragment::<Accumulator>::zeroed(); blocks];
            #[unroll]
            for column in 0..columns {
                let factor = Fragment::<MatrixB>::load_transposed(&keys, 8 * key * pitch + 16 * column, 8 * pitch);
                #[unroll]
                for block in 0..blocks {
                    scores[block].add_product(queries[block * columns + column], factor);
                }
            }
            #[unroll]
            for block in 0..blocks {
                scores[block].store(&mut wide, 4 * WIDE_PITCH * (team.first_row() + 16 * block) + key, 4 * WIDE_PITCH);
            }
        }
        subgroup_barrier();

        let (mut shrinks, mut has_jumped) = ([1.0; team.turns()], false);
        #[unroll]
        for turn in 0..team.turns() {
            let (row, first_quad) = (team.row(turn), team.first_quad());
            let mut scores = [Line::splat(0.0); team.quads()];
            #[unroll]
            for quad in 0..team.quads() {
                scores[quad] = wide[row * WIDE_PITCH + first_quad + quad]
                    .mul_add(options.binary_scale().splat(), biases[first_quad + quad]);
            }
            if options.is_causal && first_key + KEYS > options.visible_keys(first_query, (Queries, Keys)) {
                hide_later_keys(
                    &mut scores,
                    first_key + 4 * first_quad,
                    options.visible_keys(first_query + row, (Queries, Keys)),
                );
            }
            let highest = team.highest(&scores);
            if highest > maxima[turn] + HEADROOM {
                (shrinks[turn], maxima[turn], has_jumped) = ((maxima[turn] - highest).exp2(), highest, true);
            }
            let mut total = Line::<f32, 4>::splat(0.0);
            #[unroll]
            for octet in 0..team.quads() / 2 {
                let low = (scores[2 * octet] - maxima[turn].splat()).exp2();
                let high = (scores[2 * octet + 1] - maxima[turn].splat()).exp2();
                total += low + high;
                narrow[row * NARROW_PITCH + first_quad / 2 + octet] = joined(low, high).cast::<f16>();
            }
            totals[turn] = totals[turn] * shrinks[turn] + total.sum();
        }
        subgroup_barrier();
        if subgroup_any(has_jumped) && first_key > 0 {
            #[unroll]
            for pair in 0..columns / 2 {
                team.spill(&sums, (columns, pair), &shrinks, &mut wide);
                team.reload(&mut sums, (columns, pair), &wide);
            }
        }

        #[unroll]
        for key in (0..KEYS).step_by(16) {
            let mut weights = [first; blocks];
            #[unroll]
            for block in 0..blocks {
                weights[block] =
                    Fragment::load(&narrow, 8 * NARROW_PITCH * (team.first_row() + 16 * block) + key, 8 * NARROW_PITCH);
            }
            #[unroll]
            for column in 0..columns {
                let factor = Fragment::<MatrixB>::load(&values, 8 * key * pitch + 16 * column, 8 * pitch);
                #[unroll]
                for block in 0..blocks {
                    sums[block * columns + column].add_product(weights[block], factor);
                }
            }
        }
    }

    #[unroll]
    for turn in 0..team.turns() {
        let total = team.across_row(totals[turn], false);
        totals[turn] = select(total == 0.0, 0.0, total.recip());
    }
    #[unroll]
    for pair in 0..columns / 2 {
        team.spill(&sums, (columns, pair), &totals, &mut wide);
        for octet in (lane_id()..4 * team.rows()).step_by(subgroup_size()) {
            let (row, place) = (team.first_row() + octet / 4, octet % 4);
            let result = joined(wide[row * WIDE_PITCH + 2 * place], wide[row * WIDE_PITCH + 2 * place + 1]);
            out.write_line((0, 0, row, 4 * pair + place), result.cast::<F>());
        }
        subgroup_barrier();
    }
}

/// How a subgroup shares out its rows of the scratch arrays: several rows to an invocation, or
/// several invocations to a row.
#[derive(Clone, Copy)]
struct Team<const QUERIES: usize> {}

#[device_fn]
impl<const QUERIES: usize> Team<QUERIES> {
    fn rows(self) -> u32 {
        QUERIES / subgroup_count()
    }

    fn first_row(self) -> u32 {
        subgroup_id() * self.rows()
    }

    fn turns(self) -> u32 {
        self.rows().div_ceil(subgroup_size())
    }

    fn row(self, turn: u32) -> u32 {
        self.first_row() + lane_id() % self.rows() + turn * subgroup_size()
    }

    /// How many quads of a row each of its invocations takes.
    fn quads(self) -> u32 {
        KEYS / 4 / subgroup_size().div_ceil(self.rows())
    }

    fn first_quad(self) -> u32 {
        lane_id() / self.rows() * self.quads()
    }

    /// The maximum or the sum over the invocations of a row, of which there are at most two.
    fn across_row(self, value: f32, maximum: bool) -> f32 {
        if subgroup_size() <= self.rows() {
            return value;
        }
        let other = subgroup_shuffle_xor(value, self.rows());
        if maximum { value.fast_max(other) } else { value + other }
    }

    fn highest(self, scores: &[Line<f32, 4>]) -> f32 {
        let mut highest = scores[0];
        #[unroll]
        for quad in 1..scores.len() {
            highest = highest.fast_max(scores[quad]);
        }
        self.across_row(highest[0].fast_max(highest[1]).fast_max(highest[2].fast_max(highest[3])), true)
    }

    /// Puts one pair of columns of `sums` in `wide`, and multiplies each row by its factor.
    fn spill(
        self,
        sums: &[Fragment<Accumulator>],
        (columns, pair): (u32, u32),
        factors: &[f32],
        wide: &mut SharedSlice<Line<f32, 4>>,
    ) {
        #[unroll]
        for place in 0..self.rows() / 8 {
            sums[place / 2 * columns + 2 * pair + place % 2].store(wide, self.scratch_offset(place), 4 * WIDE_PITCH);
        }
        subgroup_barrier();
        #[unroll]
        for turn in 0..self.turns() {
            for quad in 0..self.quads() {
                wide[self.row(turn) * WIDE_PITCH + self.first_quad() + quad] *= factors[turn].splat();
            }
        }
        subgroup_barrier();
    }

    fn reload(self, sums: &mut [Fragment<Accumulator>], (columns, pair): (u32, u32), wide: &SharedSlice<Line<f32, 4>>) {
        #[unroll]
        for place in 0..self.rows() / 8 {
            sums[place / 2 * columns + 2 * pair + place % 2] =
                Fragment::load(wide, self.scratch_offset(place), 4 * WIDE_PITCH);
        }
    }

    fn scratch_offset(self, place: u32) -> u32 {
        4 * WIDE_PITCH * (self.first_row() + place / 2 * 16) + place % 2 * 16
    }
}

/// The fragment of this subgroup's queries that lies `row - first_query` rows down, in `column`.
#[device_fn]
fn stage_queries<const QUERIES: usize, F: Float, B, H, P, D>(
    q: &Tensor<F, (B, H, P, D)>,
    (batch, head, row, column): (u32, u32, u32, u32),
    team: Team<QUERIES>,
    narrow: &mut SharedSlice<Line<f16, 8>>,
) -> Fragment<MatrixA> {
    for octet in (lane_id()..32).step_by(subgroup_size()) {
        let own_row = team.first_row() + octet / 2;
        narrow[own_row * NARROW_PITCH + octet % 2] =
            q.line::<8>((batch, head, row + own_row, 2 * column + octet % 2)).cast::<f16>();
    }
    subgroup_barrier();
    let fragment = Fragment::load(narrow, 8 * NARROW_PITCH * team.first_row(), 8 * NARROW_PITCH);
    subgroup_barrier();
    fragment
}

/// This invocation's octets of the keys or values from `first` on.
#[device_fn]
fn fetch<const HEAD: usize, F: Float, B, H, P, D>(
    x: &Tensor<F, (B, H, P, D)>,
    (batch, head, first): (u32, u32, u32),
) -> [Line<F, 8>; KEYS * HEAD / 8 / workgroup_size()] {
    let mut octets = [Line::splat(0.0); KEYS * HEAD / 8 / workgroup_size()];
    #[unroll]
    for turn in 0..octets.len() {
        let row = local_id() / (HEAD / 8) + turn * (workgroup_size() / (HEAD / 8));
        octets[turn] = x.line::<8>((batch, head, first + row, local_id() % (HEAD / 8)));
    }
    octets
}

#[device_fn]
fn stage<const HEAD: usize, F: Float>(octets: &[Line<F, 8>], staged: &mut SharedSlice<Line<f16, 8>>) {
    #[unroll]
    for turn in 0..octets.len() {
        let row = local_id() / (HEAD / 8) + turn * (workgroup_size() / (HEAD / 8));
        staged[row * (HEAD / 8 + 1) + local_id() % (HEAD / 8)] = octets[turn].cast::<f16>();
    }
}

#[device_fn]
fn hide_later_keys(scores: &mut [Line<f32, 4>], first_key: u32, visible: u32) {
    #[unroll]
    for quad in 0..scores.len() {
        let keys = (first_key + 4 * quad).splat() + Line::from_array([0, 1, 2, 3]);
        scores[quad] = select(keys.lanes_lt(visible.splat()), scores[quad], f32::NEG_INFINITY.splat());
    }
}

#[device_fn]
fn joined(low: Line<f32, 4>, high: Line<f32, 4>) -> Line<f32, 8> {
    Line::from_array([low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]])
}
