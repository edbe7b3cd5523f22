//! Attention as two tiled products with a running softmax between them, for any device and head size.

use super::masks::{Masks, any_invocation};
use crate::element::Real;
use crate::ops::matmul::tiles::{Patch, pitch, share, stage};
use crate::prelude::*;

const DEPTH: u32 = 16;

/// A workgroup takes `QUERIES` queries through the keys, `WIDTH` at a time, and sums `PARTS * WIDTH`
/// columns of their values. The weights are `2^(scale * product)`, for a positive `scale`.
#[kernel(workgroup = QUERIES * WIDTH / 16)]
pub(super) fn tiled_attention<
    F: Real,
    E,
    Batch,
    Heads,
    Queries,
    Keys,
    Head,
    const QUERIES: usize,
    const WIDTH: usize,
    const PARTS: usize,
>(
    #[strided] q: &Tensor<F, (Batch, Heads, Queries, Head)>,
    #[strided] k: &Tensor<F, (Batch, Heads, Keys, Head)>,
    #[strided] v: &Tensor<F, (Batch, Heads, Keys, Head)>,
    mask: &Tensor<E, (usize, usize)>,
    masks: Masks,
    scale: f32,
    #[strided]
    #[tile(1, 1, QUERIES, PARTS * WIDTH)]
    out: &mut Tensor<F, (Batch, Heads, Queries, Head)>,
) {
    let (batch, head, first_query, first_column) = out.origin();
    let mut left = Shared::<Line<f32, 4>, { DEPTH * pitch(QUERIES) }>::new();
    let mut right = Shared::<Line<f32, 4>, { DEPTH * pitch(WIDTH) }>::new();
    let mut weights = Shared::<Line<f32, 4>, { WIDTH * pitch(QUERIES) }>::new();
    let mut sums = [Patch::<QUERIES, WIDTH, 1, 1>::new(); PARTS];
    let (row_quad, column_quad) = (sums[0].row_quad(0), sums[0].column_quad(0));
    // One lane for each of this invocation's four queries.
    let queries = (first_query + 4 * row_quad).splat() + Line::from_array([0, 1, 2, 3]);
    let mut maxima = f32::MIN.splat::<4>();
    let mut totals = Line::<f32, 4>::splat(0.0);
    let common_keys = masks.visible_keys(first_query, (Queries, Keys));
    let mut has_withheld = false;

    for first_key in
        (0..masks.visible_keys(first_query + QUERIES - 1, (Queries, Keys))).step_by(WIDTH)
    {
        let mut scores = Patch::<QUERIES, WIDTH, 1, 1>::new();
        for step in (0..Head).step_by(DEPTH) {
            let q_quads = fetch(q, (batch, head, first_query, step), (QUERIES, DEPTH));
            let k_quads = fetch(k, (batch, head, first_key, step), (WIDTH, DEPTH));
            barrier();
            stage(&q_quads, false, (QUERIES, DEPTH), &mut left);
            stage(&k_quads, false, (WIDTH, DEPTH), &mut right);
            barrier();
            scores.accumulate((&left, 0), &right, DEPTH);
        }

        let (mut columns, mut highest) = ([Line::splat(0.0); 4], maxima);
        #[unroll]
        for column in 0..4 {
            let key = first_key + 4 * column_quad + column;
            let is_real = masks.is_real(mask, (batch, key), Keys);
            #[unroll]
            for row in 0..4 {
                columns[column][row] = select(
                    is_real & (key < masks.visible_keys(queries[row], (Queries, Keys))),
                    scores.sums[0][row][0][column],
                    f32::NEG_INFINITY,
                );
            }
            highest = highest.fast_max(columns[column]);
        }
        highest = across_row::<QUERIES, WIDTH>(highest, (row_quad, column_quad), &mut left, true);
        // Scaling comes last, so that the maximum gives exactly zero however large it is.
        let shrink = ((maxima - highest) * scale.splat()).exp2();
        (maxima, totals) = (highest, totals * shrink);
        #[unroll]
        for column in 0..4 {
            let weight = ((columns[column] - maxima) * scale.splat()).exp2();
            weights[(4 * column_quad + column) * pitch(QUERIES) + row_quad] = weight;
            totals += weight;
        }

        #[unroll]
        for part in 0..PARTS {
            #[unroll]
            for row in 0..4 {
                sums[part].sums[0][row][0] *= shrink[row].splat();
            }
            for turn in 0..WIDTH / DEPTH {
                let top = first_key + turn * DEPTH;
                let corner = (batch, head, top, first_column + part * WIDTH);
                let mut v_quads = fetch(v, corner, (DEPTH, WIDTH));
                barrier();
                if masks.is_padded | (masks.is_causal & (top + DEPTH > common_keys)) {
                    #[unroll]
                    for place in 0..v_quads.len() {
                        let key = top + (place * workgroup_size() + local_id()) / (WIDTH / 4);
                        let quad = v_quads[place].cast::<f32>();
                        if !quad.sum().is_finite() {
                            v_quads[place] = masks
                                .screen(
                                    quad,
                                    mask,
                                    (batch, key),
                                    (common_keys, Keys),
                                    &mut has_withheld,
                                )
                                .cast::<F>();
                        }
                    }
                }
                stage(&v_quads, true, (WIDTH, DEPTH), &mut right);
                barrier();
                sums[part].accumulate((&weights, turn * DEPTH * pitch(QUERIES)), &right, DEPTH);
            }
        }
    }

    totals = across_row::<QUERIES, WIDTH>(totals, (row_quad, column_quad), &mut left, false);
    if masks.is_causal {
        has_withheld = any_invocation(has_withheld, &mut left);
    }
    #[unroll]
    for place in 0..4 * PARTS {
        let (part, row) = (place / 4, place % 4);
        let quad = part * WIDTH / 4 + column_quad;
        let factor = select(totals[row] == 0.0, 0.0, totals[row].fast_recip());
        let mut result = sums[part].sums[0][row][0] * factor.splat();
        if has_withheld {
            let keys = (
                common_keys,
                masks.visible_keys(queries[row], (Queries, Keys)),
            );
            result += masks.withheld::<4, _, _, _, _, _, _, _, _>(
                v,
                mask,
                (batch, head, first_column / 4 + quad),
                keys,
            );
        }
        out.write_line((0, 0, 4 * row_quad + row, quad), result.cast::<F>());
    }
}

/// This invocation's quads of the block of one head that starts at `position` and `column`.
#[device_fn]
fn fetch<F: Real, B, H, P, D>(
    x: &Tensor<F, (B, H, P, D)>,
    (batch, head, position, column): (u32, u32, u32, u32),
    (positions, columns): (u32, u32),
) -> [Line<F, 4>; share(positions, columns)] {
    let mut quads = [Line::splat(0.0); share(positions, columns)];
    #[unroll]
    for turn in 0..quads.len() {
        let quad = turn * workgroup_size() + local_id();
        quads[turn] = x.line::<4>((
            batch,
            head,
            position + quad / (columns / 4),
            column / 4 + quad % (columns / 4),
        ));
    }
    quads
}

/// The maximum or the sum over the invocations that share a quad of queries.
#[device_fn]
fn across_row<const QUERIES: usize, const WIDTH: usize>(
    value: Line<f32, 4>,
    (row_quad, column_quad): (u32, u32),
    scratch: &mut SharedSlice<Line<f32, 4>>,
    maximum: bool,
) -> Line<f32, 4> {
    barrier();
    scratch[column_quad * pitch(QUERIES) + row_quad] = value;
    barrier();
    let mut total = scratch[row_quad];
    #[unroll]
    for other in 1..WIDTH / 4 {
        let next = scratch[other * pitch(QUERIES) + row_quad];
        total = if maximum {
            total.fast_max(next)
        } else {
            total + next
        };
    }
    total
}
