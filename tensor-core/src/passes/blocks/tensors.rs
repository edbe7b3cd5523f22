//! Moves strips to and from tensors, in the widest accesses that their layouts allow.

use smallvec::smallvec;

use super::emitter::Emitter;
use super::strips::Strip;
use crate::ir::{
    Access, Address, AtomicOp, Axes, BinaryOp, Memory, Region, Run, Space, Stmt, Type, Value, walk,
};

/// The run that one access to `region` can move of `strip`.
fn widest(region: &Region, strip: Strip) -> Run {
    match region.unit {
        Some(unit) if region.axes[strip.along] == Some(unit.axis.into()) => Run {
            len: unit.len.min(strip.width),
            ..unit
        },
        _ => Run::SINGLE,
    }
}

impl Emitter<'_> {
    /// Another access to the same output may have had its elements in other invocations.
    pub fn order_accesses(&mut self, memory: Memory) {
        if self.source[memory].space != Space::Tile {
            return;
        }
        let mut accesses = 0;
        walk(&self.source.body, &mut |stmt| {
            if let Stmt::Blockwise(blockwise) = stmt {
                accesses += blockwise
                    .region()
                    .iter()
                    .filter(|own| own.memory == memory)
                    .count();
            }
        });
        if accesses > 1 {
            self.barrier();
        }
    }

    fn access(&mut self, region: &Region, piece: Strip, run: Run, mut guard: Value) -> Access {
        let mut indices = smallvec![];
        for (axis, &origin) in region.origin.iter().enumerate() {
            let step = run.step(axis);
            let origin = self.scalar(origin);
            let mut index = self.ir.with_constant(BinaryOp::Div, origin, step);
            if let Some(own) = region.axes.iter().position(|own| *own == Some(axis)) {
                let offset = self
                    .ir
                    .with_constant(BinaryOp::Div, piece.position[own], step);
                index = self.ir.binary(BinaryOp::Add, index, offset);
            }
            let extent = self.views[&region.memory].axes[axis].extent;
            let bound = self.ir.with_constant(BinaryOp::Div, extent, step);
            let is_inside = self.ir.binary(BinaryOp::Lt, index, bound);
            guard = self.ir.and(guard, is_inside);
            indices.push(index);
        }
        Access {
            memory: region.memory,
            address: Address::Axes(Axes {
                indices,
                run,
                lane: None,
            }),
            guard,
            site: self.site,
        }
    }

    pub fn load(&mut self, region: &Region, strip: Strip, lens: [Value; 2]) -> Vec<Value> {
        let memory = &self.source[region.memory];
        let run = widest(region, strip);
        let ty = Type::item(memory.element, Some(run.len).filter(|&len| len > 1));
        let mut elements = Vec::new();
        for piece in self.pieces(strip, run.len) {
            // Past its block, an output belongs to another workgroup.
            let guard = match memory.space {
                Space::Input => self.ir.bool(true),
                _ => self.is_within(piece, lens),
            };
            let access = self.access(region, piece, run, guard);
            let result = self.ir.fresh(ty);
            self.ir.push(Stmt::Load {
                results: smallvec![result],
                access,
            });
            elements.extend(self.ir.split(result));
        }
        elements
    }

    pub fn store(&mut self, region: &Region, input: Value, adds: bool, lens: [Value; 2]) {
        let layout = self.layout(input);
        let is_owner = self.is_owner(layout);
        self.for_each_strip(layout, Some(lens), &mut |this, strip| {
            let elements = this.elements(input, strip);
            let run = if adds {
                Run::SINGLE
            } else {
                widest(region, strip)
            };
            let pieces = this.pieces(strip, run.len).into_iter();
            for (piece, lanes) in pieces.zip(elements.chunks(run.len as usize)) {
                let exists = this.is_within(piece, lens);
                let guard = this.ir.and(is_owner, exists);
                let access = this.access(region, piece, run, guard);
                let value = this.line(lanes);
                let stmt = if adds {
                    Stmt::Atomic {
                        result: this.ir.fresh(this.ir.ty(value)),
                        op: AtomicOp::Update(BinaryOp::Add),
                        access,
                        operand: value,
                        expected: value,
                    }
                } else {
                    Stmt::Store {
                        access,
                        values: smallvec![value],
                    }
                };
                this.ir.push(stmt);
            }
        });
    }

    /// A line of `lanes`, or the only one.
    pub fn line(&mut self, lanes: &[Value]) -> Value {
        match lanes {
            [only] => *only,
            _ => self.ir.join(lanes),
        }
    }
}
