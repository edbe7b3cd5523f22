//! f16 attention on tensor cores. Each subgroup takes its own blocks of 16 queries through the keys.

use super::masks::{Masks, any_invocation};
use super::softmax::{
    KEYS, Narrow, PITCH, Softmax, block_row, narrow_fragment, own_rows, scratch, spill, store_pair,
};
use crate::element::Real;
use crate::lang::{Accumulator, Fragment, MatrixA, MatrixB};
use crate::prelude::*;

/// A workgroup takes `QUERIES` queries, whose heads have at most `HEAD` elements. The weights are
/// `2^(scale * product)`, for a positive `scale`.
#[kernel(workgroup = WORKGROUP, shared_bytes = 48 * 1024)]
pub(super) fn fragment_attention<
    F: Real,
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
    masks: Masks,
    scale: f32,
    #[strided]
    #[tile(1, 1, QUERIES, ..)]
    out: &mut Tensor<F, (Batch, Heads, Queries, Head)>,
) {
    let (batch, head, first_query, _) = out.origin();
    let (blocks, columns, pitch) = (QUERIES / 16 / subgroup_count(), HEAD / 16, HEAD / 8 + 1);
    let first_row = 16 * blocks * subgroup_id();
    let mut keys = Shared::<Line<f16, 8>, { KEYS * pitch }>::new();
    let mut values = Shared::<Line<f16, 8>, { KEYS * pitch }>::new();
    let mut wide = Shared::<Line<f32, 4>, { 16 * PITCH * subgroup_count() }>::new();
    let mut narrow = Shared::<Line<f16, 4>, { 16 * PITCH * subgroup_count() }>::new();

    let first = stage_queries(q, (batch, head, first_query + first_row, 0), &mut narrow);
    let mut queries = [[first; columns]; blocks];
    #[unroll]
    for place in 1..blocks * columns {
        let (block, column) = (place / columns, place % columns);
        queries[block][column] = stage_queries(
            q,
            (batch, head, first_query + first_row + 16 * block, column),
            &mut narrow,
        );
    }
    let mut sums = [[Fragment::<Accumulator>::zeroed(); columns]; blocks];
    let mut softmaxes = [Softmax::new(); blocks];
    let mut k_octets = fetch::<HEAD, _, _, _, _, _>(k, (batch, head, 0));
    let mut v_octets = fetch::<HEAD, _, _, _, _, _>(v, (batch, head, 0));
    let mut are_real = own_real_keys(masks, mask, (batch, 0), Keys);
    let common_keys = masks.visible_keys(first_query, (Queries, Keys));
    let mut has_withheld = false;

    for first_key in
        (0..masks.visible_keys(first_query + QUERIES - 1, (Queries, Keys))).step_by(KEYS)
    {
        barrier();
        stage::<HEAD, _>(&k_octets, &mut keys);
        stage::<HEAD, _>(&v_octets, &mut values);
        let real_keys = key_bits(&are_real);
        if (real_keys != u32::MAX) | (first_key + KEYS > common_keys) {
            for turn in 0..v_octets.len() {
                let (row, place) = staged_place::<HEAD>(turn);
                let octet = values[place].cast::<f32>();
                if !octet.sum().is_finite() {
                    let key = first_key + row;
                    values[place] = masks
                        .screen(
                            octet,
                            mask,
                            (batch, key),
                            (common_keys, Keys),
                            &mut has_withheld,
                        )
                        .cast::<f16>();
                }
            }
        }
        k_octets = fetch::<HEAD, _, _, _, _, _>(k, (batch, head, first_key + KEYS));
        v_octets = fetch::<HEAD, _, _, _, _, _>(v, (batch, head, first_key + KEYS));
        are_real = own_real_keys(masks, mask, (batch, first_key + KEYS), Keys);
        barrier();

        let mut scores = [[Fragment::<Accumulator>::zeroed(); 2]; blocks];
        #[unroll]
        for place in 0..2 * columns {
            let (column, half) = (place / 2, place % 2);
            let factor = Fragment::<MatrixB>::load_transposed(
                &keys,
                16 * (8 * half * pitch + column),
                8 * pitch,
            );
            #[unroll]
            for block in 0..blocks {
                scores[block][half].add_product(queries[block][column], factor);
            }
        }

        let mut weights = [[first; 2]; blocks];
        #[unroll]
        for block in 0..blocks {
            let mut shown = [real_keys; own_rows()];
            #[unroll]
            for own in 0..own_rows() {
                let query = first_query + first_row + 16 * block + block_row(own);
                let visible = masks
                    .visible_keys(query, (Queries, Keys))
                    .saturating_sub(first_key);
                shown[own] &= select(visible < KEYS, (1 << visible) - 1, u32::MAX);
            }
            store_pair(scores[block], &mut wide);
            softmaxes[block].weigh((scale, &shown), &mut sums[block], &mut wide, &mut narrow);
            weights[block] = [narrow_fragment(&narrow, 0), narrow_fragment(&narrow, 16)];
        }

        #[unroll]
        for place in 0..2 * columns {
            let (half, column) = (place / columns, place % columns);
            let factor =
                Fragment::<MatrixB>::load(&values, 16 * (8 * half * pitch + column), 8 * pitch);
            #[unroll]
            for block in 0..blocks {
                sums[block][column].add_product(weights[block][half], factor);
            }
        }
    }

    if masks.is_causal {
        has_withheld = any_invocation(has_withheld, &mut wide);
    }
    #[unroll]
    for block in 0..blocks {
        let factors = softmaxes[block].factors();
        #[unroll]
        for column in (0..columns).step_by(2) {
            spill(
                [sums[block][column], sums[block][column + 1]],
                &factors,
                &mut wide,
            );
            for octet in (lane_id()..64).step_by(subgroup_size()) {
                let (row, place) = (octet / 4, octet % 4);
                let mut result = joined(
                    wide[scratch(row, 2 * place)],
                    wide[scratch(row, 2 * place + 1)],
                );
                let query = first_row + 16 * block + row;
                let line = 2 * column + place;
                if has_withheld {
                    let end = masks.visible_keys(first_query + query, (Queries, Keys));
                    result += masks.withheld::<8, _, _, _, _, _, _, _, _>(
                        v,
                        mask,
                        (batch, head, line),
                        (common_keys, end),
                    );
                }
                out.write_line((0, 0, query, line), result.cast::<F>());
            }
        }
    }
}

/// The fragment of the 16 queries from `first` on, in `column`.
#[device_fn]
fn stage_queries<F: Real, B, H, P, D>(
    q: &Tensor<F, (B, H, P, D)>,
    (batch, head, first, column): (u32, u32, u32, u32),
    narrow: &mut Narrow,
) -> Fragment<MatrixA> {
    for place in (lane_id()..64).step_by(subgroup_size()) {
        let (row, quad) = (place / 4, place % 4);
        narrow[scratch(row, quad)] = q
            .line::<4>((batch, head, first + row, 4 * column + quad))
            .cast::<f16>();
    }
    subgroup_barrier();
    let fragment = narrow_fragment(narrow, 0);
    subgroup_barrier();
    fragment
}

/// The mask of this invocation's share of the keys from `first` on.
#[device_fn]
fn own_real_keys<E: Element, B, K>(
    masks: Masks,
    mask: &Tensor<E, (B, K)>,
    (batch, first): (u32, u32),
    keys: u32,
) -> [bool; KEYS / subgroup_size()] {
    let mut are_real = [false; KEYS / subgroup_size()];
    #[unroll]
    for part in 0..are_real.len() {
        are_real[part] = masks.is_real(
            mask,
            (batch, first + part * subgroup_size() + lane_id()),
            keys,
        );
    }
    are_real
}

/// Gathers the subgroup's shares into one bit for each key.
#[device_fn]
fn key_bits(are_real: &[bool]) -> u32 {
    let mut bits = 0;
    #[unroll]
    for part in 0..are_real.len() {
        bits |= subgroup_ballot(are_real[part])[0] << (part * subgroup_size());
    }
    bits
}

/// The row of this invocation's octet number `turn`, and where it is staged.
#[device_fn]
fn staged_place<const HEAD: usize>(turn: u32) -> (u32, u32) {
    let row = local_id() / (HEAD / 8) + turn * (workgroup_size() / (HEAD / 8));
    (row, row * (HEAD / 8 + 1) + local_id() % (HEAD / 8))
}

/// This invocation's octets of the keys or values from `first` on.
#[device_fn]
fn fetch<const HEAD: usize, F: Real, B, H, P, D>(
    x: &Tensor<F, (B, H, P, D)>,
    (batch, head, first): (u32, u32, u32),
) -> [Line<F, 8>; KEYS * HEAD / 8 / workgroup_size()] {
    let mut octets = [Line::splat(0.0); KEYS * HEAD / 8 / workgroup_size()];
    #[unroll]
    for turn in 0..octets.len() {
        let (row, _) = staged_place::<HEAD>(turn);
        octets[turn] = x.line::<8>((batch, head, first + row, local_id() % (HEAD / 8)));
    }
    octets
}

#[device_fn]
fn stage<const HEAD: usize, F: Real>(
    octets: &[Line<F, 8>],
    staged: &mut SharedSlice<Line<f16, 8>>,
) {
    #[unroll]
    for turn in 0..octets.len() {
        let (_, place) = staged_place::<HEAD>(turn);
        staged[place] = octets[turn].cast::<f16>();
    }
}

#[device_fn]
fn joined(low: Line<f32, 4>, high: Line<f32, 4>) -> Line<f32, 8> {
    Line::from_array([
        low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3],
    ])
}
