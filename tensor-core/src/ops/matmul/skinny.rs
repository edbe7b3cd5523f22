//! The product of a few rows with a large matrix, as in inference on one sentence.
//!
//! There are too few results to keep a GPU busy, so a workgroup splits the sum among its invocations.

use crate::element::Real;
use crate::ops::Epilogue;
use crate::prelude::*;

pub(super) const WIDTH: usize = 16;
const QUADS: u32 = WIDTH as u32 / 4;
/// The number of parts that each sum is split into.
const PARTS: u32 = 256 / QUADS;
pub(super) const DEPTH: usize = 4 * PARTS as usize;

/// `c = epilogue(a * bᵀ + bias + addend)`, in tiles of `HEIGHT` by 16.
#[kernel(workgroup = 256)]
pub(super) fn skinny_matmul<F: Real, E: Epilogue, B, M, K, N, const HEIGHT: usize>(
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
    // Neighbouring invocations read neighbouring memory of `b`.
    let (quad, part) = if b.has_unit_stride::<1>() {
        (local_id() % QUADS, local_id() / QUADS)
    } else {
        (local_id() / PARTS, local_id() % PARTS)
    };
    let mut sums = [Line::<f32, 4>::splat(0.0); HEIGHT];
    for step_quad in (part..K.div_ceil(4)).step_by(PARTS) {
        let steps = four_steps(b, (batch, left / 4 + quad, step_quad));
        #[unroll]
        for row in 0..HEIGHT {
            let factors = a.line::<4>((batch, top + row, step_quad)).cast::<f32>();
            #[unroll]
            for step in 0..4 {
                sums[row] = factors[step].splat().mul_add(steps[step], sums[row]);
            }
        }
    }

    let mut partial_sums = Shared::<Line<f32, 4>, { HEIGHT * 256 }>::new();
    #[unroll]
    for row in 0..HEIGHT {
        partial_sums[(part * HEIGHT + row) * QUADS + quad] = sums[row];
    }
    barrier();
    if local_id() < HEIGHT * WIDTH {
        let (row, column) = (local_id() / WIDTH, local_id() % WIDTH);
        let mut sum = 0.0;
        #[unroll]
        for part in 0..PARTS {
            sum += partial_sums[(part * HEIGHT + row) * QUADS + column / 4][column % 4];
        }
        sum += bias.get_or(left + column, 0.0) as f32
            + addend.get_or((batch, top + row, left + column), 0.0) as f32;
        if top + row < M && left + column < N {
            c[(0, row, column)] = epilogue.apply(sum) as F;
        }
    }
}

/// Four columns of `b`, at each of four steps of the sum.
#[device_fn]
fn four_steps<F: Real, B, N, K>(
    b: &Tensor<F, (B, N, K)>,
    (batch, quad, step_quad): (u32, u32, u32),
) -> [Line<f32, 4>; 4] {
    let mut steps = [Line::splat(0.0); 4];
    #[unroll]
    for line in 0..4 {
        if b.has_unit_stride::<1>() {
            steps[line] = b
                .line_along::<1, 4>((batch, quad, 4 * step_quad + line))
                .cast::<f32>();
        } else {
            let column = b.line::<4>((batch, 4 * quad + line, step_quad));
            #[unroll]
            for step in 0..4 {
                steps[step][line] = column[step] as f32;
            }
        }
    }
    steps
}
