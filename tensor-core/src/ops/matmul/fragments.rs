//! The f16 product on tensor cores. Each subgroup sums a block of 16 x 16 fragments.
//!
//! Panels are staged as they lie in memory, in *octets* of eight elements, with a spare octet to a
//! row to spread them over the banks. A fragment load then transposes them for free.

use crate::lang::{Accumulator, Fragment, FragmentRole, MatrixA, MatrixB};
use crate::ops::activation::activate;
use crate::prelude::*;

/// `c = activation(a * bᵀ + bias + addend)`, in tiles of `HEIGHT` by `WIDTH`.
#[kernel(workgroup = WORKGROUP, shared_bytes = 32 * 1024)]
pub(super) fn fragment_matmul<
    F: Float,
    B,
    M,
    K,
    N,
    const HEIGHT: usize,
    const WIDTH: usize,
    const DEPTH: usize,
    const WORKGROUP: usize,
    const ACTIVATION: u32,
>(
    #[strided] a: &Tensor<F, (B, M, K)>,
    #[strided] b: &Tensor<F, (B, N, K)>,
    #[strided] bias: &Tensor<F, (usize,)>,
    #[strided] addend: &Tensor<F, (usize, usize, usize)>,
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

    let subgroups_across = 1 << (subgroup_count().ilog2() / 2);
    let (rows, columns) = (HEIGHT / 16 / (subgroup_count() / subgroups_across), WIDTH / 16 / subgroups_across);
    let first_row = subgroup_id() / subgroups_across * rows * 16;
    let first_column = subgroup_id() % subgroups_across * columns * 16;
    let mut sums = [Fragment::<Accumulator>::zeroed(); rows * columns];
    for turn in 0..K.div_ceil(DEPTH) {
        a_panel.stage(&a_octets, &mut a_staged);
        b_panel.stage(&b_octets, &mut b_staged);
        barrier();
        a_panel.fetch(a, (batch, top, (turn + 1) * DEPTH), &mut a_octets);
        b_panel.fetch(b, (batch, left, (turn + 1) * DEPTH), &mut b_octets);
        #[unroll]
        for step in (0..DEPTH).step_by(16) {
            let mut factors = [b_panel.fragment::<MatrixB>(&b_staged, (first_column, step), true); columns];
            #[unroll]
            for column in 1..columns {
                factors[column] = b_panel.fragment(&b_staged, (first_column + 16 * column, step), true);
            }
            #[unroll]
            for row in 0..rows {
                let factor = a_panel.fragment::<MatrixA>(&a_staged, (first_row + 16 * row, step), false);
                #[unroll]
                for column in 0..columns {
                    sums[row * columns + column].add_product(factor, factors[column]);
                }
            }
        }
        barrier();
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
            let extra = addend.line::<8>((batch, top + row, left / 8 + column)).cast::<f32>();
            let result = activate::<ACTIVATION, 8>(scratch[32 * subgroup_id() + octet] + shift + extra);
            c.write_line((0, row, column), result.cast::<F>());
        }
        subgroup_barrier();
    }
}

/// How one operand's panel lies, in memory and when staged.
#[derive(Clone, Copy)]
struct Panel {
    /// Whether a row is one step of the sum, rather than all steps of one row or column.
    along_width: bool,
    rows: u32,
    row_octets: u32,
}

#[device_fn]
impl Panel {
    fn new(width: u32, depth: u32, along_width: bool) -> Self {
        let (rows, length) = if along_width { (depth, width) } else { (width, depth) };
        Self { along_width, rows, row_octets: length / 8 }
    }

    fn octets(self) -> u32 {
        self.rows * (self.row_octets + 1)
    }

    /// The row, and the octet within it, that this invocation moves on `turn`.
    fn place(self, turn: u32) -> (u32, u32) {
        (local_id() / self.row_octets + turn * (workgroup_size() / self.row_octets), local_id() % self.row_octets)
    }

    fn fetch<F: Float, B, W, K>(self, x: &Tensor<F, (B, W, K)>, corner: (u32, u32, u32), octets: &mut [Line<F, 8>]) {
        let ((_, first, step), (_, widths, steps)) = (corner, x.extents());
        let (width, depth) =
            if self.along_width { (8 * self.row_octets, self.rows) } else { (self.rows, 8 * self.row_octets) };
        // The arms are alike, but in the first, range analysis removes every guard against an edge.
        if step < steps && first + width <= widths && step + depth <= steps {
            self.read_octets(x, corner, octets);
        } else {
            self.read_octets(x, corner, octets);
        }
    }

    fn read_octets<F: Float, B, W, K>(
        self,
        x: &Tensor<F, (B, W, K)>,
        (batch, first, step): (u32, u32, u32),
        octets: &mut [Line<F, 8>],
    ) {
        #[unroll]
        for turn in 0..octets.len() {
            let (row, octet) = self.place(turn);
            octets[turn] = if self.along_width {
                x.line_along::<1, 8>((batch, first / 8 + octet, step + row))
            } else {
                x.line::<8>((batch, first + row, step / 8 + octet))
            };
        }
    }

    fn stage<F: Float>(self, octets: &[Line<F, 8>], staged: &mut SharedSlice<Line<f16, 8>>) {
        #[unroll]
        for turn in 0..octets.len() {
            let (row, octet) = self.place(turn);
            staged[row * (self.row_octets + 1) + octet] = octets[turn].cast::<f16>();
        }
    }

    /// The fragment at `first` along the width and `step` along the sum.
    fn fragment<Role: FragmentRole<Element = f16>>(
        self,
        staged: &SharedSlice<Line<f16, 8>>,
        (first, step): (u32, u32),
        rows_are_steps: bool,
    ) -> Fragment<Role> {
        let stride = 8 * (self.row_octets + 1);
        let offset = if self.along_width { step * stride + first } else { first * stride + step };
        if self.along_width == rows_are_steps {
            Fragment::load(staged, offset, stride)
        } else {
            Fragment::load_transposed(staged, offset, stride)
        }
    }
}
