//! How a scan is shared out among workgroups.
//!
//! Workgroups can't wait for one another, so a long axis takes the three steps of reduce-then-scan:
//! find the total of each part, scan the totals, and scan each part from the total before it.

use super::Associative;
use super::kernels::{BATCH, HELD, LINE, WORKGROUP, scan_columns, scan_rows};
use crate::error::Result;
use crate::ops::folding::{Operand, View3};
use crate::prelude::*;
use crate::shape::Extents;
use crate::tensor::Contiguous;

/// This many invocations keep a large GPU busy, so their rows are read only once, uncut.
const INVOCATIONS_WANTED: usize = 1 << 16;
/// With no more steps than this, two more launches would cost more than a cut saves.
const FEW_STEPS: usize = 4;

/// The axes before the one that is scanned, that one, and those after it.
type Folded = (usize, usize, usize);

struct Plan {
    /// The invocations that share a contiguous row. A column has one to itself.
    team: Option<usize>,
    /// The steps that a team takes over its part.
    steps: usize,
    parts: usize,
}

impl Plan {
    fn new((outer, len, inner): Folded) -> Self {
        // A pair of invocations fills a memory sector of 32 bytes.
        let fewest = if len > LINE { 2 } else { 1 };
        let team = len.div_ceil(HELD).next_power_of_two();
        let team = (inner == 1).then_some(team.clamp(fewest, WORKGROUP));
        let all_steps = len.div_ceil(team.map_or(BATCH, |team| team * HELD));
        let invocations = outer * inner * team.unwrap_or(1);
        let steps = match team {
            _ if all_steps <= FEW_STEPS || invocations >= INVOCATIONS_WANTED => all_steps,
            Some(_) => 1,
            None => FEW_STEPS,
        };
        Self {
            team,
            steps,
            parts: all_steps.div_ceil(steps),
        }
    }

    /// Scans each part from its carry, or with `TOTALS` gives only the total of each.
    fn run<const TOTALS: bool, W: Element, E: Element, Out: Element>(
        &self,
        op: impl Associative<W>,
        x: View3<'_, E>,
        carries: Option<&Tensor<W, Folded>>,
    ) -> Result<Tensor<Out, Folded>> {
        let (outer, len, inner) = x.shape;
        let written = if TOTALS { self.parts } else { len };
        let mut y = Tensor::unwritten(x.device(), (outer, written, inner))?;
        let steps = self.steps as u32;
        let Some(team) = self.team else {
            let grid = (outer, self.parts, inner);
            scan_columns::<TOTALS>::launch(op, steps, grid, &x, carries, &mut y)?;
            return Ok(y);
        };
        let rows: View<_, _> = x.relaid((outer, len), x.offset, Extents::from([x.strides[0], 1]));
        let strides = Extents::from([written, 1]);
        let out: View<_, _, Plain, Contiguous> = y.view().relaid((outer, written), 0, strides);
        let grid = (outer.div_ceil(WORKGROUP / team), self.parts);
        let out = &mut ViewMut(out);
        scan_rows::<TOTALS>::launch(op, team.ilog2(), steps, grid, &rows, carries, out)?;
        Ok(y)
    }
}

/// Scans the middle axis. If the last is of extent 1, the middle one must be contiguous.
fn scan_folded<W: Element, E: Element>(
    op: impl Associative<W>,
    x: View3<'_, E>,
) -> Result<Tensor<E, Folded>> {
    let plan = Plan::new(x.shape);
    let mut carries = None;
    if plan.parts > 1 {
        let totals = plan.run::<true, W, E, W>(op, x, None)?;
        carries = Some(scan_folded::<W, W>(op, totals.view().loosened())?);
    }
    plan.run::<false, W, E, E>(op, x, carries.as_ref())
}

/// Scans an axis of `x`, which is not empty, in the wide type `W`.
pub fn scan_operand<W: Element, E: Element>(
    op: impl Associative<W>,
    x: Operand<'_, E>,
    axis: usize,
) -> Result<Tensor<E, Folded>> {
    let cuts = [axis, axis + 1];
    let is_usable = |x: &View3<'_, E>| x.shape.2 > 1 || x.shape.1 == 1 || x.strides[1] == 1;
    match x.try_folded(cuts).filter(is_usable) {
        Some(x) => scan_folded(op, x),
        None => scan_folded(op, x.fold_copy(cuts, &mut None)?),
    }
}
