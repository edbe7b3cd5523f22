//! A supply's stages: which is next, when it is full or free, and where its elements lie.

use super::plan::{Ring, SIGNAL_BYTES};
use crate::ir::streams::{Arrival, Spot, Step};
use crate::ir::{BinaryOp, Type, Value, Variable};
use crate::passes::blocks::emitter::Emitter;

/// Stages are filled, taken and freed in order. All of these start at zero.
#[derive(Clone, Copy)]
pub struct Cursors {
    stage: Variable,
    /// The parity of the laps so far.
    lap: Variable,
    freed: Variable,
}

/// A line or a step: so many, and a constant more. The two have no bit in common below 8 lines, or
/// below the steps of a box.
pub type Count = (Value, u32);

impl Emitter<'_> {
    pub(super) fn new_cursors(&mut self) -> Cursors {
        let [stage, lap, freed] =
            ["stage", "lap", "freed"].map(|name| self.ir.variable(name, Type::U32, &[]));
        Cursors { stage, lap, freed }
    }

    /// Gives what `cursor` holds and whether that is the last of `count`, and moves it on.
    pub(super) fn advance(&mut self, cursor: Variable, count: u32) -> (Value, Value) {
        let zero = self.ir.u32(0);
        if count == 1 {
            return (zero, self.ir.bool(true));
        }
        let now = self.ir.get(cursor);
        let is_last = self.ir.with_constant(BinaryOp::Eq, now, count - 1);
        let next = self.ir.with_constant(BinaryOp::Add, now, 1);
        let next = self.ir.select(is_last, zero, next);
        self.ir.set(cursor, next);
        (now, is_last)
    }

    /// Makes the next stage the one in hand, and gives its number and the parity of its lap.
    pub(super) fn next_stage(&mut self, supply: usize) -> (Value, Value) {
        let (ring, cursors) = (self.plan.rings[supply], self.pipe.cursors[supply]);
        let (stage, is_last) = self.advance(cursors.stage, ring.stages);
        let lap = self.ir.get(cursors.lap);
        let other = self.ir.with_constant(BinaryOp::Xor, lap, 1);
        let next = self.ir.select(is_last, other, lap);
        self.ir.set(cursors.lap, next);
        let bytes = self
            .ir
            .with_constant(BinaryOp::Mul, stage, ring.stage_bytes());
        self.pipe.stages.insert(supply, bytes);
        (stage, lap)
    }

    pub(super) fn full_signal(&mut self, ring: Ring, stage: Value) -> Spot {
        Spot(
            self.ir.with_constant(BinaryOp::Mul, stage, SIGNAL_BYTES),
            ring.signals,
        )
    }

    pub(super) fn free_signal(&mut self, ring: Ring, stage: Value) -> Spot {
        let Spot(bytes, first) = self.full_signal(ring, stage);
        Spot(bytes, first + ring.stages * SIGNAL_BYTES)
    }

    /// Tells the fetchers that this subgroup is done with the oldest stage that it has.
    pub(super) fn free(&mut self, supply: usize) {
        let ring = self.plan.rings[supply];
        let (stage, _) = self.advance(self.pipe.cursors[supply].freed, ring.stages);
        let signal = self.free_signal(ring, stage);
        let arrival = if self.plan.is_freed_singly(ring) {
            Arrival::Invocation
        } else {
            Arrival::Subgroup
        };
        self.step(Step::Arrive { signal, arrival });
    }

    /// Where the stage in hand starts.
    pub(super) fn tile_start(&mut self, supply: usize) -> Spot {
        let bytes = self.pipe.stages.get(&supply).copied();
        Spot(
            bytes.unwrap_or_else(|| self.ir.u32(0)),
            self.plan.rings[supply].start,
        )
    }

    /// Where an element of the stage in hand lies. Places that differ only in their constants share
    /// all of their arithmetic but for one XOR.
    pub(super) fn spot(&mut self, supply: usize, line: Count, step: Count) -> Spot {
        let shape = self.plan.rings[supply].shape;
        let earlier = self
            .ir
            .with_constant(BinaryOp::Shr, step.0, shape.box_steps().ilog2());
        let within = self
            .ir
            .with_constant(BinaryOp::And, step.0, shape.box_steps() - 1);
        let within = self
            .ir
            .with_constant(BinaryOp::Mul, within, shape.element_bytes());
        let line_start = self
            .ir
            .with_constant(BinaryOp::Mul, line.0, shape.line_bytes());
        let pattern = self.ir.with_constant(BinaryOp::Shr, line_start, 3);
        let pattern = self
            .ir
            .with_constant(BinaryOp::And, pattern, shape.swizzle_mask());
        let within = self.ir.binary(BinaryOp::Xor, within, pattern);
        let in_box = self.ir.binary(BinaryOp::Add, line_start, within);
        let in_tile = self
            .ir
            .scaled_add(earlier, shape.offset(0, shape.box_steps()), in_box);
        let Spot(stage, start) = self.tile_start(supply);
        let first = self.ir.binary(BinaryOp::Add, in_tile, stage);
        let rest = step.1 % shape.box_steps();
        let flipped =
            shape.offset(0, rest) ^ ((shape.offset(line.1, 0) >> 3) & shape.swizzle_mask());
        let constant = start + shape.offset(line.1, step.1 - rest);
        Spot(
            self.ir.with_constant(BinaryOp::Xor, first, flipped),
            constant,
        )
    }

    /// Writes neighbours along a line, which take a power of two of bytes and are aligned to it.
    pub(super) fn write_run(&mut self, to: Spot, elements: &[Value]) {
        let element = self.ir.ty(elements[0]).element();
        let words = elements
            .chunks(element.per_word() as usize)
            .map(|parts| match parts {
                &[only] if element.size() == 4 => self.words_of(only)[0],
                _ => self.ir.pack(element, &[parts[0], parts[parts.len() - 1]]),
            });
        let words = words.collect();
        let bytes = (elements.len() * element.size()) as u32;
        self.step(Step::Write { to, words, bytes });
    }
}
