//! How a reduction's rows are shared out among workgroups.

use super::kernels::{STEP, WORKGROUP, best_place, reduce_rows};
use super::pieces::Pieces;
use super::reductions::Reduction;
use crate::element::Numeric;
use crate::error::Result;
use crate::ops::pipelines::are_cores;
use crate::prelude::*;
use crate::shape::Extents;

/// Rows are cut into parts until there are about this many workgroups, which fill a large GPU.
const WORKGROUPS_WANTED: usize = 1024;
/// With fewer steps in a part, the second launch would cost more than the cut saves.
const FEWEST_STEPS: usize = 4;

/// Two axes that number the rows, and the one to reduce.
pub type RowsOf<'a, E> = View<'a, E, (usize, usize, usize)>;

pub struct Plan {
    /// The invocations that share a row.
    pub team: usize,
    pub rows: usize,
    pub parts: usize,
    /// The steps that each invocation takes.
    pub steps: usize,
}

impl Plan {
    pub fn new<E>(x: RowsOf<'_, E>) -> Self {
        let (outer, inner, len) = x.shape;
        let reads_across_rows = x.strides[2] != 1;
        let team = match len {
            ..=16 => 1,
            _ if reads_across_rows && inner >= 16 => 4,
            17..=256 => 4,
            257..=2048 => 32,
            // There a team merges no faster for being larger.
            _ if are_cores(x.device()) && outer * inner >= WORKGROUP / 32 => 32,
            _ if reads_across_rows && inner >= 2 => 32,
            _ => WORKGROUP,
        };
        let (rows, all_steps) = (outer * inner, len.div_ceil(team * STEP));
        let wanted = WORKGROUPS_WANTED / rows.div_ceil(WORKGROUP / team).max(1);
        let steps = all_steps
            .div_ceil(wanted.max(1))
            .max(FEWEST_STEPS)
            .min(all_steps);
        Self {
            team,
            rows,
            parts: all_steps.div_ceil(steps.max(1)).max(1),
            steps,
        }
    }

    /// The result of each part of each row.
    fn run<Op: Reduction<W> + 'static, W: Numeric, E: Numeric, Out: Numeric>(
        &self,
        divisor: f32,
        x: RowsOf<'_, E>,
    ) -> Result<Tensor<Out, (usize, usize)>> {
        let mut y = Tensor::unwritten(x.device(), (self.rows, self.parts))?;
        let steps = self.steps as u32;
        match self.team {
            _ if self.rows == 0 => {}
            1 => reduce_rows::<Op, W, 1>::launch(steps, divisor, &x, &mut y)?,
            4 => reduce_rows::<Op, W, 4>::launch(steps, divisor, &x, &mut y)?,
            32 => reduce_rows::<Op, W, 32>::launch(steps, divisor, &x, &mut y)?,
            _ => reduce_rows::<Op, W, WORKGROUP>::launch(steps, divisor, &x, &mut y)?,
        }
        Ok(y)
    }
}

/// Gives each result its value. One that has several pieces or parts comes from reducing theirs.
pub fn values<Op: Reduction<W> + 'static, W: Numeric, E: Numeric, Out: Numeric>(
    divisor: f32,
    x: Pieces<'_, E>,
) -> Result<Tensor<Out, (usize, usize)>> {
    let plan = Plan::new(x.rows);
    let count = x.per_result * plan.parts;
    if count == 1 {
        return plan.run::<Op, W, E, Out>(divisor, x.rows);
    }
    let parts = plan.run::<Op, W, E, W>(1.0, x.rows)?;
    let shape = (1, x.results(), count);
    let rows = parts.view().relaid(shape, 0, Extents::from([0, count, 1]));
    values::<Op, W, W, Out>(divisor, Pieces::whole(rows))
}

/// Reduces each row to a place in it.
pub fn places<Op: Reduction<W> + 'static, W: Numeric, E: Numeric>(
    x: RowsOf<'_, E>,
) -> Result<Tensor<u32, (usize, usize)>> {
    let plan = Plan::new(x);
    let places = plan.run::<Op, W, E, u32>(1.0, x)?;
    if plan.parts == 1 || plan.rows == 0 {
        return Ok(places);
    }
    let mut y = Tensor::unwritten(x.device(), (plan.rows, Fixed::<1>))?;
    best_place::<Op, W>::launch(&x, &places, &mut y)?;
    Ok(y.erase_dims())
}
