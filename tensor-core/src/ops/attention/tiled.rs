//! Attention as two tiled products with a running softmax between them, for any device and head size.

use super::Options;
use crate::ops::matmul::tiles::{Patch, pitch, share, stage};
use crate::prelude::*;

const DEPTH: u32 = 16;

/// A workgroup takes `QUERIES` queries through the keys, `WIDTH` at a time, and sums `PARTS * WIDTH`
/// columns of their values.
#[kernel(workgroup = QUERIES * WIDTH / 16)]
pub(super) fn tiled_attention<
    F: Float,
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
    options: Options,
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
    let (mut maxima, mut totals) = (f32::MIN.splat::<4>(), Line::<f32, 4>::splat(0.0));

    for first_key in
        (0..options.visible_keys(first_query + QUERIES - 1, (Queries, Keys))).step_by(WIDTH)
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
            let bias = options.key_bias(mask, (batch, key), Keys);
            #[unroll]
            for row in 0..4 {
                let score = scores.sums[0][row][0][column] * options.binary_scale() + bias;
                columns[column][row] = select(
                    key < options.visible_keys(queries[row], (Queries, Keys)),
                    score,
                    f32::NEG_INFINITY,
                );
            }
            highest = highest.fast_max(columns[column]);
        }
        highest = across_row::<QUERIES, WIDTH>(highest, (row_quad, column_quad), &mut left, true);
        let shrink = (maxima - highest).exp2();
        (maxima, totals) = (highest, totals * shrink);
        #[unroll]
        for column in 0..4 {
            let weight = (columns[column] - maxima).exp2();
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
                let v_quads = fetch(
                    v,
                    (
                        batch,
                        head,
                        first_key + turn * DEPTH,
                        first_column + part * WIDTH,
                    ),
                    (DEPTH, WIDTH),
                );
                barrier();
                stage(&v_quads, true, (WIDTH, DEPTH), &mut right);
                barrier();
                sums[part].accumulate((&weights, turn * DEPTH * pitch(QUERIES)), &right, DEPTH);
            }
        }
    }

    totals = across_row::<QUERIES, WIDTH>(totals, (row_quad, column_quad), &mut left, false);
    #[unroll]
    for place in 0..4 * PARTS {
        let (part, row) = (place / 4, place % 4);
        let scale = select(totals[row] == 0.0, 0.0, totals[row].recip());
        let result = sums[part].sums[0][row][0] * scale.splat();
        out.write_line(
            (0, 0, 4 * row_quad + row, part * WIDTH / 4 + column_quad),
            result.cast::<F>(),
        );
    }
}

/// This invocation's quads of the block of one head that starts at `position` and `column`.
#[device_fn]
fn fetch<F: Float, B, H, P, D>(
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
