//! Reductions: within each invocation, then by shuffles, then through shared memory.
//!
//! Every invocation along the axis combines the same values in the same tree, and so ends with the
//! same result.

use super::emitter::Emitter;
use super::layout::{Deal, FAN_IN, Layout};
use super::scaling::Scaling;
use super::scratch::Area;
use super::strips::Array;
use crate::ir::{BinaryOp, Stmt, SubgroupOp, Type, Value};

/// A result that the invocations along one axis each have a part of.
struct Partial {
    array: Array,
    op: BinaryOp,
    identity: Value,
    /// The axis that remains, and its slots.
    kept: usize,
    slots: u32,
}

impl Emitter<'_> {
    pub fn reduce(
        &mut self,
        result: Value,
        (op, identity): (BinaryOp, Value),
        axis: usize,
        input: Value,
        lens: [Value; 2],
    ) {
        let layout = self.layout_beside(input, result);
        let partial = Partial {
            array: self.hold(result),
            op,
            identity: self.scalar(identity),
            kept: 1 - axis,
            slots: layout.0[1 - axis].slots,
        };
        let unroll = self.unrolls(partial.slots);
        self.repeat(partial.slots, unroll, &mut |this, slot| {
            let slot = this.slot_of(&partial, slot);
            this.write(&partial.array, slot, partial.identity);
        });
        match self
            .placements
            .scaling(self.source, input)
            .filter(|_| op == BinaryOp::Max)
        {
            Some(scaling) => self.take_in_scaled(&partial, layout, input, scaling, lens),
            None => self.take_in(&partial, layout, input, lens),
        }
        let deal = layout.0[axis];
        if !deal.is_replicated() {
            self.combine_along(&partial, deal);
        }
    }

    /// Combines this invocation's elements of `input`.
    fn take_in(&mut self, partial: &Partial, layout: Layout, input: Value, lens: [Value; 2]) {
        let axis = 1 - partial.kept;
        self.for_each_strip(layout, Some(lens), &mut |this, strip| {
            let elements = this.elements(input, strip);
            let lanes = this.pieces(strip, 1);
            let terms = lanes.iter().zip(elements).map(|(lane, element)| {
                let exists = this
                    .ir
                    .binary(BinaryOp::Lt, lane.position[axis], lens[axis]);
                this.ir.select(exists, element, partial.identity)
            });
            let mut terms = Vec::from_iter(terms);
            if strip.along == axis {
                // That shortens the chain of operations that each wait for the last.
                let total = terms
                    .drain(..)
                    .reduce(|a, b| this.ir.binary(partial.op, a, b));
                terms.extend(total);
            }
            for (lane, term) in lanes.into_iter().zip(terms) {
                let slot = this.slot_of(partial, lane.slot[partial.kept]);
                let old = this.read(&partial.array, slot);
                let new = this.ir.binary(partial.op, old, term);
                this.write(&partial.array, slot, new);
            }
        });
    }

    /// A positive, finite factor keeps the order of the sums, so only their greatest needs it.
    fn take_in_scaled(
        &mut self,
        partial: &Partial,
        layout: Layout,
        input: Value,
        scaling: Scaling,
        lens: [Value; 2],
    ) {
        let factor = self.scalar(scaling.factor);
        let [least, most] =
            [f32::MIN_POSITIVE, f32::MAX].map(|bound| self.ir.float(Type::F32, bound.into()));
        let [above, below] =
            [(least, factor), (factor, most)].map(|(a, b)| self.ir.binary(BinaryOp::Le, a, b));
        let condition = self.ir.and(above, below);
        self.ir.open();
        self.take_in(partial, layout, scaling.input, lens);
        self.repeat(
            partial.slots,
            self.unrolls(partial.slots),
            &mut |this, slot| {
                let slot = this.slot_of(partial, slot);
                let greatest = this.read(&partial.array, slot);
                let scaled = this.ir.binary(BinaryOp::Mul, greatest, factor);
                this.write(&partial.array, slot, scaled);
            },
        );
        let then = self.ir.close();
        self.ir.open();
        self.take_in(partial, layout, input, lens);
        let otherwise = self.ir.close();
        self.ir.push(Stmt::If {
            condition,
            then,
            otherwise,
        });
    }

    fn slot_of(&mut self, partial: &Partial, slot: Value) -> [Value; 2] {
        let mut both = [self.ir.u32(0); 2];
        both[partial.kept] = slot;
        both
    }

    fn combine_along(&mut self, partial: &Partial, deal: Deal) {
        let near = deal.in_subgroup(self.limits.lanes);
        let unroll = self.unrolls(partial.slots);
        self.repeat(partial.slots, unroll, &mut |this, slot| {
            let slot = this.slot_of(partial, slot);
            let mut value = this.read(&partial.array, slot);
            for step in 0..near.ilog2() {
                let other = this.shuffle_xor(value, deal.pitch << step);
                value = this.ir.binary(partial.op, value, other);
            }
            this.write(&partial.array, slot, value);
        });
        let mut combined = near;
        while combined < deal.invocations {
            let count = FAN_IN.min(deal.invocations / combined);
            self.combine_in_scratch(partial, count, combined * deal.pitch);
            combined *= count;
        }
        let means = match (near > 1, near < deal.invocations) {
            (false, false) => "stays within each invocation",
            (true, false) => "uses subgroup shuffles",
            (true, true) => "uses subgroup shuffles, and then shared memory",
            (false, true) if self.limits.lanes > 1 => {
                "uses shared memory, since it crosses subgroups"
            }
            (false, true) => "uses shared memory, since the device has no one size of subgroup",
        };
        self.note(format!("a reduction {means}"));
    }

    fn shuffle_xor(&mut self, value: Value, mask: u32) -> Value {
        let lane = self.ir.u32(mask);
        let mut words = self.words_of(value);
        for word in &mut words {
            let result = self.ir.fresh(Type::U32);
            self.ir.push(Stmt::Subgroup {
                result,
                op: SubgroupOp::ShuffleXor,
                value: std::mem::replace(word, result),
                lane,
            });
        }
        self.number_from(&words, self.ir.ty(value).element())
    }

    /// Combines the values of each `count` invocations whose numbers are `pitch` apart.
    fn combine_in_scratch(&mut self, partial: &Partial, count: u32, pitch: u32) {
        let element = self.ir.ty(partial.identity).element();
        let invocations = self.invocations();
        let room = self.capacity(element) / invocations;
        let mut at_once = (1..=room).filter(|&slots| partial.slots.is_multiple_of(slots));
        let at_once = at_once.next_back().unwrap_or(1);
        self.reserve(Area::Words, at_once * invocations, element);
        let id = self.id();
        let above = self.ir.with_constant(BinaryOp::Div, id, pitch * count);
        let below = self.ir.with_constant(BinaryOp::Rem, id, pitch);
        let first = self.ir.scaled_add(above, pitch * count, below);
        let always = self.ir.bool(true);
        let unroll = self.unrolls(partial.slots);
        self.repeat(partial.slots / at_once, unroll, &mut |this, part| {
            let slot = |this: &mut Self, number: Value| {
                let slot = this.ir.scaled_add(part, at_once, number);
                this.slot_of(partial, slot)
            };
            this.barrier();
            this.repeat(at_once, unroll, &mut |this, number| {
                let slot = slot(this, number);
                let value = this.read(&partial.array, slot);
                let index = this.ir.scaled_add(number, invocations, id);
                this.put(Area::Words, index, &[value], always);
            });
            this.barrier();
            this.repeat(at_once, unroll, &mut |this, number| {
                let total = this.ir.variable("total", Type::Scalar(element), &[]);
                this.ir.set(total, partial.identity);
                let start = this.ir.scaled_add(number, invocations, first);
                this.repeat(
                    count,
                    this.unrolls(4 * partial.slots * count),
                    &mut |this, other| {
                        let index = this.ir.scaled_add(other, pitch, start);
                        let term = this.take(Area::Words, index, 1, element)[0];
                        let old = this.ir.get(total);
                        let new = this.ir.binary(partial.op, old, term);
                        this.ir.set(total, new);
                    },
                );
                let slot = slot(this, number);
                let total = this.ir.get(total);
                this.write(&partial.array, slot, total);
            });
        });
    }
}
