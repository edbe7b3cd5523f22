//! Where an invocation or a workgroup lies in the grid.

use super::extents::Extent;
use super::{ExtentPlan, Lowering};
use crate::ir::{BinaryOp, Value};

/// The rows of blocks that are taken together, column by column. Workgroups that run at once then
/// cover a square of a product, and so share both factors in the cache.
const BAND: u32 = 16;

impl Lowering {
    /// The steps along one axis of the grid.
    fn grid_steps(&mut self, plan: &ExtentPlan, extents: &[Extent], axis: usize) -> Value {
        let (dimension, step) = plan.grid[axis];
        let op = if plan.is_each {
            BinaryOp::Div
        } else {
            BinaryOp::DivCeil
        };
        self.ir.with_constant(op, extents[dimension].value, step)
    }

    /// The invocations or workgroups that have work. They are no more than the host has launched.
    pub fn grid_size(&mut self, plan: &ExtentPlan, extents: &[Extent]) -> Value {
        (0..plan.grid.len()).fold(self.ir.u32(1), |size, axis| {
            let steps = self.grid_steps(plan, extents, axis);
            self.ir.binary(BinaryOp::Mul, size, steps)
        })
    }

    /// The steps along each axis of the grid to invocation or workgroup number `flat`.
    pub fn position(&mut self, plan: &ExtentPlan, extents: &[Extent], flat: Value) -> Vec<Value> {
        // Blocks of one batch or head are the ones that read the same inputs, so spans go innermost.
        let (spans, others): (Vec<_>, Vec<_>) =
            (0..plan.grid.len()).partition(|&axis| plan.is_blockwise && plan.grid[axis].1 > 1);
        let mut indices = vec![flat; plan.grid.len()];
        let mut counts = indices.clone();
        let mut rest = flat;
        for (place, axis) in [&others[..], &spans].concat().into_iter().enumerate().rev() {
            let count = self.grid_steps(plan, extents, axis);
            (indices[axis], counts[axis]) = (rest, count);
            if place > 0 {
                // An empty grid has no invocation with work.
                let one = self.ir.u32(1);
                let has_steps = self.ir.binary(BinaryOp::Le, one, count);
                self.ir.assume(has_steps);
                [rest, indices[axis]] = self.quotient_and_rest(rest, count);
            }
            self.assume_below(indices[axis], count);
        }
        if let [down, across] = spans[..] {
            let axes = [down, across];
            [indices[down], indices[across]] = self.in_bands(
                axes.map(|axis| indices[axis]),
                axes.map(|axis| counts[axis]),
            );
        }
        indices
    }

    /// Another place in the same band, such that no two places give the same.
    fn in_bands(&mut self, [row, column]: [Value; 2], [rows, columns]: [Value; 2]) -> [Value; 2] {
        let within = self.ir.with_constant(BinaryOp::Rem, row, BAND);
        let first = self.ir.binary(BinaryOp::Sub, row, within);
        let below = self.ir.binary(BinaryOp::Sub, rows, first);
        let height = self.ir.with_constant(BinaryOp::Min, below, BAND);
        let before = self.ir.binary(BinaryOp::Mul, within, columns);
        let number = self.ir.binary(BinaryOp::Add, before, column);
        let [column, within] = self.quotient_and_rest(number, height);
        let row = self.ir.binary(BinaryOp::Add, first, within);
        self.assume_below(row, rows);
        self.assume_below(column, columns);
        [row, column]
    }

    fn quotient_and_rest(&mut self, number: Value, count: Value) -> [Value; 2] {
        let divisor = self.ir.with_constant(BinaryOp::Max, count, 1);
        let rest = self.ir.binary(BinaryOp::Rem, number, divisor);
        [self.ir.binary(BinaryOp::Div, number, divisor), rest]
    }

    fn assume_below(&mut self, index: Value, count: Value) {
        let in_grid = self.ir.binary(BinaryOp::Lt, index, count);
        self.ir.assume(in_grid);
    }
}
