//! Stores a block of sums through shared memory, from where the engine takes it on while the workers
//! start their next block. Each subgroup sends its own rows, so none waits for another.

use super::LANES;
use super::plan::SEND_BYTES;
use super::routes::SQUARE;
use crate::ir::streams::{Spot, Step};
use crate::ir::{BinaryOp, Region, Value};
use crate::passes::blocks::emitter::Emitter;

impl Emitter<'_> {
    /// Says whether the plan has this store sent.
    pub fn send(&mut self, region: &Region, input: Value, lens: [Value; 2]) -> bool {
        let plan = self.plan;
        let buffers = plan.send_buffers;
        let Some(&map) = plan.sent.get(&region.memory).filter(|_| buffers > 0) else {
            return false;
        };
        let (layout, width) = (self.layout(input), plan.maps[map].tile.steps);
        let [rows, columns] = layout.0;
        let subgroup = self.subgroup();
        let corner = self.origin_in_map(region, 1);
        for round in 0..rows.slots / rows.run {
            let earlier = self.ir.u32(round * plan.workers() / LANES * SQUARE);
            let row = self.ir.scaled_add(subgroup, SQUARE, earlier);
            for first in (0..columns.size).step_by(width as usize) {
                let slots = first / columns.invocations..(first + width) / columns.invocations;
                let words = self.pairs(input, layout, round, slots, None);
                let column = self.ir.u32(first);
                let mut origin = corner.clone();
                for (start, more) in origin.iter_mut().zip([column, row]) {
                    *start = self.ir.binary(BinaryOp::Add, *start, more);
                }
                let (buffer, _) = self.advance(self.pipe.send_cursor, buffers);
                let buffer = self.ir.scaled_add(subgroup, buffers, buffer);
                let through = Spot(
                    self.ir.with_constant(BinaryOp::Mul, buffer, SEND_BYTES),
                    plan.send_start,
                );
                let guard = self.are_below([row, column], lens);
                self.step(Step::Send {
                    map,
                    origin,
                    words,
                    through,
                    buffers,
                    guard,
                });
            }
        }
        self.note("the result leaves by `stmatrix` and TMA".into());
        true
    }
}
