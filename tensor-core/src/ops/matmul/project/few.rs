//! What the kernels for a few rows share.
//!
//! A workgroup has some rows of the weights, and its invocations take turns along them. Each asks for
//! its first weights before it touches anything else, so that in a recording those arrive while the
//! launch before is still at work.

use super::Matrix;
use crate::element::Real;
use crate::ops::{Activation, Epilogue};
use crate::prelude::*;

/// All of a projection but its weights.
pub struct Few<'a, F> {
    pub x: Matrix<'a, F>,
    pub gain: Option<View<'a, F, (usize,)>>,
    pub epsilon: f32,
    pub activation: Activation,
    pub addend: Option<Matrix<'a, F>>,
}

impl<'a, F> Few<'a, F> {
    /// The product alone.
    pub(super) fn plain(x: Matrix<'a, F>) -> Self {
        Self {
            x,
            gain: None,
            epsilon: 0.0,
            activation: Activation::Identity,
            addend: None,
        }
    }
}

/// Smaller subgroups would take too much shared memory, and so sum by other means.
const SMALLEST_SUBGROUP: usize = 4;

/// An invocation's share of the sums for `HEIGHT` by `OUTS` results.
#[derive(Clone, Copy, DeviceValue)]
pub(super) struct Sums<const HEIGHT: usize, const OUTS: usize> {
    pub products: [[f32; OUTS]; HEIGHT],
    pub gates: [[f32; OUTS]; HEIGHT],
    /// Those of the rows of `x`.
    pub squares: [f32; HEIGHT],
}

/// The steps around the product.
#[derive(Clone, Copy, DeviceValue)]
pub(super) struct Steps {
    pub is_normed: bool,
    pub is_gated: bool,
    pub epsilon: f32,
    pub width: f32,
}

#[device_fn]
impl<const HEIGHT: usize, const OUTS: usize> Sums<HEIGHT, OUTS> {
    pub fn zeros() -> Self {
        Self {
            products: [[0.0; OUTS]; HEIGHT],
            gates: [[0.0; OUTS]; HEIGHT],
            squares: [0.0; HEIGHT],
        }
    }

    /// Adds up the workgroup's shares. Its first invocations each get the product, the gate and the
    /// squares of one result.
    fn total<const LANES: usize>(self, steps: Steps) -> Line<f32, 4> {
        let is_tiny = subgroup_size() < SMALLEST_SUBGROUP;
        let (part, parts) = if is_tiny {
            (0, 1)
        } else {
            (subgroup_id(), subgroup_count())
        };
        let is_first = if is_tiny {
            local_id() == 0
        } else {
            lane_id() == 0
        };
        let mut partials =
            Shared::<Line<f32, 4>, { LANES / SMALLEST_SUBGROUP * HEIGHT * OUTS }>::new();
        #[unroll]
        for row in 0..HEIGHT {
            let squares = if steps.is_normed {
                part_sum(self.squares[row])
            } else {
                0.0
            };
            #[unroll]
            for out in 0..OUTS {
                let product = part_sum(self.products[row][out]);
                let gate = if steps.is_gated {
                    part_sum(self.gates[row][out])
                } else {
                    0.0
                };
                if is_first {
                    partials[(part * HEIGHT + row) * OUTS + out] =
                        Line::from_array([product, gate, squares, 0.0]);
                }
            }
        }
        barrier();
        let mut total = Line::splat(0.0);
        for part in 0..parts.min(LANES / SMALLEST_SUBGROUP) {
            total += partials[part * HEIGHT * OUTS + local_id() % (HEIGHT * OUTS)];
        }
        total
    }

    /// The workgroup's first invocations each store one result.
    pub fn store<F: Real, E: Epilogue, M, Out, const LANES: usize>(
        self,
        steps: Steps,
        activation: E,
        addend: Option<&Tensor<F, (M, Out)>>,
        y: &mut Tile<F, (M, Out)>,
    ) {
        let ((top, left), (row, out)) = (y.origin(), (local_id() / OUTS, local_id() % OUTS));
        let extra = addend.map_or(0.0, |addend| {
            addend.get_or((top + row, left + out), 0.0) as f32
        });
        let mut total = self.total::<LANES>(steps);
        if steps.is_normed {
            total *= (total[2].fast_div(steps.width) + steps.epsilon).rsqrt();
        }
        if steps.is_gated {
            total[0] *= activation.apply(total[1]);
        }
        if row < HEIGHT && top + row < y.extent::<0>() && left + out < y.extent::<1>() {
            y[(row, out)] = (total[0] + extra) as F;
        }
    }
}

/// Over the subgroup, or if that is tiny the workgroup.
#[device_fn]
fn part_sum(share: f32) -> f32 {
    if subgroup_size() < SMALLEST_SUBGROUP {
        workgroup_sum(share)
    } else {
        subgroup_sum(share)
    }
}

/// To save registers, a driver would move each load down to its use, and so wait for them one by one.
/// It takes none across a barrier.
#[device_fn]
pub(super) fn keep_loads_together() {
    barrier();
}

#[device_fn]
pub(super) fn add_dot<const L: usize>(mut sum: f32, a: Line<f32, L>, b: Line<f32, L>) -> f32 {
    #[unroll]
    for lane in 0..L {
        sum = a[lane].mul_add(b[lane], sum);
    }
    sum
}
