//! The f16 product on tensor cores. Each subgroup sums a block of 16 x 16 fragments.

use super::panel::Panel;
use crate::element::Real;
use crate::lang::{Accumulator, Fragment, MatrixA, MatrixB};
use crate::ops::Epilogue;
use crate::ops::epilogue::apply_to_lanes;
use crate::prelude::*;

/// `c = epilogue(a * bᵀ + bias + addend)`, in tiles of `HEIGHT` by `WIDTH`.
#[kernel(workgroup = WORKGROUP, shared_bytes = 48 * 1024)]
pub(super) fn fragment_matmul<
    F: Real,
    E: Epilogue,
    B,
    M,
    K,
    N,
    const HEIGHT: usize,
    const WIDTH: usize,
    const DEPTH: usize,
    const WORKGROUP: usize,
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
    let a_panel = Panel::new(HEIGHT, DEPTH, a.has_unit_stride::<1>());
    let b_panel = Panel::new(WIDTH, DEPTH, b.has_unit_stride::<1>());
    let mut a_staged = Shared::<Line<f16, 8>, { a_panel.octets() }>::new();
    let mut b_staged = Shared::<Line<f16, 8>, { b_panel.octets() }>::new();
    let mut a_octets = [Line::splat(0.0); HEIGHT * DEPTH / 8 / WORKGROUP];
    let mut b_octets = [Line::splat(0.0); WIDTH * DEPTH / 8 / WORKGROUP];
    a_panel.fetch(a, (batch, top, 0), &mut a_octets);
    b_panel.fetch(b, (batch, left, 0), &mut b_octets);
    a_panel.stage(&a_octets, &mut a_staged);
    b_panel.stage(&b_octets, &mut b_staged);
    a_panel.fetch(a, (batch, top, DEPTH), &mut a_octets);
    b_panel.fetch(b, (batch, left, DEPTH), &mut b_octets);
    barrier();

    // Each subgroup's block is as square as it can be.
    let subgroups_down = 1 << (subgroup_count() * HEIGHT / WIDTH).ilog2().div_ceil(2);
    let subgroups_across = subgroup_count() / subgroups_down;
    let (rows, columns) = (HEIGHT / 16 / subgroups_down, WIDTH / 16 / subgroups_across);
    let first_row = subgroup_id() / subgroups_across * rows * 16;
    let first_column = subgroup_id() % subgroups_across * columns * 16;
    let mut sums = [Fragment::<Accumulator>::zeroed(); rows * columns];
    let mut a_factors = [a_panel.fragment::<MatrixA>(&a_staged, (first_row, 0), false); rows];
    let mut b_factors = [b_panel.fragment::<MatrixB>(&b_staged, (first_column, 0), true); columns];
    a_panel.load(&a_staged, (first_row, 0), false, &mut a_factors);
    b_panel.load(&b_staged, (first_column, 0), true, &mut b_factors);

    // Factors are loaded a step ahead, and panels are fetched two turns ahead. Each barrier falls in
    // the middle of a step, so that the tensor cores have work on both sides of it.
    for turn in 0..K.div_ceil(DEPTH) {
        #[unroll]
        for next_step in (16..DEPTH + 16).step_by(16) {
            let (a_now, b_now) = (a_factors, b_factors);
            if next_step < DEPTH {
                b_panel.load(&b_staged, (first_column, next_step), true, &mut b_factors);
                a_panel.load(&a_staged, (first_row, next_step), false, &mut a_factors);
            }
            add_rows(&a_now, &b_now, (0, rows / 2), &mut sums);
            if next_step + 16 == DEPTH {
                barrier();
                a_panel.stage(&a_octets, &mut a_staged);
                b_panel.stage(&b_octets, &mut b_staged);
                a_panel.fetch(a, (batch, top, (turn + 2) * DEPTH), &mut a_octets);
                b_panel.fetch(b, (batch, left, (turn + 2) * DEPTH), &mut b_octets);
            } else if next_step == DEPTH {
                barrier();
                b_panel.load(&b_staged, (first_column, 0), true, &mut b_factors);
                a_panel.load(&a_staged, (first_row, 0), false, &mut a_factors);
            }
            add_rows(&a_now, &b_now, (rows / 2, rows), &mut sums);
        }
    }

    // A fragment's elements can only be reached through shared memory.
    let mut scratch = Shared::<Line<f32, 8>, { 32 * subgroup_count() }>::new();
    #[unroll]
    for place in 0..rows * columns {
        sums[place].store(&mut scratch, 256 * subgroup_id(), 16);
        subgroup_barrier();
        for octet in (lane_id()..32).step_by(subgroup_size()) {
            let row = first_row + place / columns * 16 + octet / 2;
            let column = first_column / 8 + place % columns * 2 + octet % 2;
            let shift = bias.line::<8>(left / 8 + column).cast::<f32>();
            let extra = addend
                .line::<8>((batch, top + row, left / 8 + column))
                .cast::<f32>();
            let count = select(top + row < M, N.saturating_sub(left + 8 * column), 0);
            let sums = scratch[32 * subgroup_id() + octet] + shift + extra;
            let result = apply_to_lanes(epilogue, sums, count);
            c.write_line((0, row, column), result.cast::<F>());
        }
        subgroup_barrier();
    }
}

/// Adds one step's products to the rows `first..end` of a block.
#[device_fn]
fn add_rows(
    a: &[Fragment<MatrixA>],
    b: &[Fragment<MatrixB>],
    (first, end): (u32, u32),
    sums: &mut [Fragment<Accumulator>],
) {
    #[unroll]
    for row in first..end {
        #[unroll]
        for column in 0..b.len() {
            sums[row * b.len() + column].add_product(a[row], b[column]);
        }
    }
}
