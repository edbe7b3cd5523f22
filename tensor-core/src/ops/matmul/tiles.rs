//! The parts of a tiled product, shared by matmul, convolution and attention.
//!
//! A *panel* is `WIDTH` rows of the left operand, or columns of the right, by `DEPTH` steps of the
//! sum. It is fetched into registers, and later staged in shared memory one step to a row, so that
//! fetching the next panel overlaps the arithmetic on this one. A *quad* is a line of four.

use crate::element::Real;
use crate::prelude::*;

/// The quads between two steps of a staged panel. One spare quad spreads its columns over the banks.
#[device_fn]
pub(crate) fn pitch(width: u32) -> u32 {
    width / 4 + 1
}

/// How many quads of a panel each invocation fetches.
#[device_fn]
pub(crate) fn share(width: u32, depth: u32) -> u32 {
    (width * depth / 4).div_ceil(workgroup_size())
}

/// Fetches the panel of `x` that starts at `(batch, first, step)`, along whichever axis is contiguous.
#[device_fn]
pub(crate) fn fetch<F: Real, B, W, K>(
    x: &Tensor<F, (B, W, K)>,
    (batch, first, step): (u32, u32, u32),
    (width, depth): (u32, u32),
    quads: &mut [Line<F, 4>],
) {
    #[unroll]
    for turn in 0..quads.len() {
        let quad = turn * workgroup_size() + local_id();
        quads[turn] = if x.has_unit_stride::<1>() {
            x.line_along::<1, 4>((
                batch,
                first / 4 + quad % (width / 4),
                step + quad / (width / 4),
            ))
        } else {
            x.line::<4>((
                batch,
                first + quad / (depth / 4),
                step / 4 + quad % (depth / 4),
            ))
        };
    }
}

/// Stages what [`fetch`] fetched.
#[device_fn]
pub(crate) fn stage<F: Real>(
    quads: &[Line<F, 4>],
    along_width: bool,
    (width, depth): (u32, u32),
    panel: &mut SharedSlice<Line<f32, 4>>,
) {
    #[unroll]
    for turn in 0..quads.len() {
        let quad = turn * workgroup_size() + local_id();
        if quad >= width * depth / 4 {
            // A small panel has fewer quads than there are invocations.
        } else if along_width {
            panel[quad / (width / 4) * pitch(width) + quad % (width / 4)] =
                quads[turn].cast::<f32>();
        } else {
            stage_steps(
                quads[turn],
                (quad / (depth / 4), quad % (depth / 4)),
                width,
                panel,
            );
        }
    }
}

/// Stages four steps of one of a panel's rows.
#[device_fn]
pub(crate) fn stage_steps<F: Real>(
    steps: Line<F, 4>,
    (row, step_quad): (u32, u32),
    width: u32,
    panel: &mut SharedSlice<Line<f32, 4>>,
) {
    #[unroll]
    for lane in 0..4 {
        panel[(4 * step_quad + lane) * pitch(width) + row / 4][row % 4] = steps[lane] as f32;
    }
}

/// The results that one invocation sums: `ROWS` by `COLUMNS` blocks of 4 x 4, spread over a
/// tile of `HEIGHT` by `WIDTH`.
#[derive(Clone, Copy)]
pub(crate) struct Patch<
    const HEIGHT: usize,
    const WIDTH: usize,
    const ROWS: usize,
    const COLUMNS: usize,
> {
    /// The first block's place, in quads.
    row: u32,
    column: u32,
    pub sums: [[[Line<f32, 4>; COLUMNS]; 4]; ROWS],
}

#[device_fn]
impl<const HEIGHT: usize, const WIDTH: usize, const ROWS: usize, const COLUMNS: usize>
    Patch<HEIGHT, WIDTH, ROWS, COLUMNS>
{
    /// Every 32 invocations take 4 x 8 blocks, so that each of their reads is one broadcast.
    pub fn new() -> Self {
        let (group, member, groups_across) =
            (local_id() / 32, local_id() % 32, WIDTH / (32 * COLUMNS));
        let row = group / groups_across * 4 + member / 8;
        let column = group % groups_across * 8 + member % 8;
        Self {
            row,
            column,
            sums: [[[Line::splat(0.0); COLUMNS]; 4]; ROWS],
        }
    }

    /// The quad of the tile's rows that block row `block` covers.
    pub fn row_quad(&self, block: u32) -> u32 {
        self.row + block * (HEIGHT / 4 / ROWS)
    }

    /// The quad of the tile's columns that block column `block` covers.
    pub fn column_quad(&self, block: u32) -> u32 {
        self.column + block * (WIDTH / 4 / COLUMNS)
    }

    /// Adds the product of two staged panels, the left one from quad `left_start` on.
    pub fn accumulate(
        &mut self,
        (left, left_start): (&SharedSlice<Line<f32, 4>>, u32),
        right: &SharedSlice<Line<f32, 4>>,
        depth: u32,
    ) {
        #[unroll]
        for step in 0..depth {
            let mut columns = [Line::splat(0.0); COLUMNS];
            #[unroll]
            for block in 0..COLUMNS {
                columns[block] = right[self.column_quad(block) + step * pitch(WIDTH)];
            }
            #[unroll]
            for block in 0..ROWS {
                let rows = left[left_start + self.row_quad(block) + step * pitch(HEIGHT)];
                #[unroll]
                for row in 0..4 {
                    #[unroll]
                    for column in 0..COLUMNS {
                        let sum = &mut self.sums[block][row][column];
                        *sum = rows[row].splat().mul_add(columns[column], *sum);
                    }
                }
            }
        }
    }
}
