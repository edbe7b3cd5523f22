//! The general product: tiles staged in shared memory, and a patch of sums in each invocation.

use super::tiles::{Patch, fetch, pitch, share, stage};
use crate::element::Real;
use crate::ops::Epilogue;
use crate::ops::epilogue::apply_to_lanes;
use crate::prelude::*;

/// `c = epilogue(a * bᵀ + bias + addend)`, in tiles of `HEIGHT` by `WIDTH`.
#[kernel(workgroup = HEIGHT * WIDTH / (16 * ROWS * COLUMNS), shared_bytes = 32 * 1024)]
pub(super) fn tiled_matmul<
    F: Real,
    E: Epilogue,
    B,
    M,
    K,
    N,
    const HEIGHT: usize,
    const WIDTH: usize,
    const DEPTH: usize,
    const ROWS: usize,
    const COLUMNS: usize,
>(
    #[strided] a: &Tensor<F, (B, M, K)>,
    #[strided] b: &Tensor<F, (B, N, K)>,
    #[strided] bias: &Tensor<F, (usize,)>,
    #[strided] addend: &Tensor<F, (usize, usize, usize)>,
    epilogue: E,
    #[strided]
    #[tile(1, HEIGHT, WIDTH)]
    c: &mut Tensor<F, (B, M, N)>,
) {
    let (batch, top, left) = c.origin();
    let mut a_panel = Shared::<Line<f32, 4>, { DEPTH * pitch(HEIGHT) }>::new();
    let mut b_panel = Shared::<Line<f32, 4>, { DEPTH * pitch(WIDTH) }>::new();
    let mut a_quads = [Line::splat(0.0); share(HEIGHT, DEPTH)];
    let mut b_quads = [Line::splat(0.0); share(WIDTH, DEPTH)];
    fetch(a, (batch, top, 0), (HEIGHT, DEPTH), &mut a_quads);
    fetch(b, (batch, left, 0), (WIDTH, DEPTH), &mut b_quads);

    let mut patch = Patch::<HEIGHT, WIDTH, ROWS, COLUMNS>::new();
    for turn in 0..K.div_ceil(DEPTH) {
        stage(
            &a_quads,
            a.has_unit_stride::<1>(),
            (HEIGHT, DEPTH),
            &mut a_panel,
        );
        stage(
            &b_quads,
            b.has_unit_stride::<1>(),
            (WIDTH, DEPTH),
            &mut b_panel,
        );
        barrier();
        fetch(
            a,
            (batch, top, (turn + 1) * DEPTH),
            (HEIGHT, DEPTH),
            &mut a_quads,
        );
        fetch(
            b,
            (batch, left, (turn + 1) * DEPTH),
            (WIDTH, DEPTH),
            &mut b_quads,
        );
        patch.accumulate((&a_panel, 0), &b_panel, DEPTH);
        barrier();
    }

    #[unroll]
    for column in 0..COLUMNS {
        let quad = patch.column_quad(column);
        let shift = bias.line::<4>(left / 4 + quad).cast::<f32>();
        #[unroll]
        for place in 0..4 * ROWS {
            let row = 4 * patch.row_quad(place / 4) + place % 4;
            let extra = addend
                .line::<4>((batch, top + row, left / 4 + quad))
                .cast::<f32>();
            let count = select(top + row < M, N.saturating_sub(left + 4 * quad), 0);
            let sums = patch.sums[place / 4][place % 4][column] + shift + extra;
            let result = apply_to_lanes(epilogue, sums, count);
            c.write_line((0, row, quad), result.cast::<F>());
        }
    }
}
