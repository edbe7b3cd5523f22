//! Moves strips to and from tensors, in the widest accesses that their layouts allow.

use smallvec::{SmallVec, smallvec};

use super::emitter::Emitter;
use super::gathers::Gather;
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

impl<'a> Emitter<'a> {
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

    fn access(&mut self, region: &Region, piece: Strip, run: Run, guard: Value) -> Access {
        let indices = region.origin.iter().enumerate().map(|(axis, &origin)| {
            let step = run.step(axis);
            let origin = self.scalar(origin);
            let index = self.ir.with_constant(BinaryOp::Div, origin, step);
            let Some(own) = region.axes.iter().position(|own| *own == Some(axis)) else {
                return index;
            };
            let offset = self
                .ir
                .with_constant(BinaryOp::Div, piece.position[own], step);
            self.ir.binary(BinaryOp::Add, index, offset)
        });
        let indices = indices.collect();
        self.guarded(region.memory, indices, run, guard)
    }

    /// An access that also needs each index to be in range.
    fn guarded(
        &mut self,
        memory: Memory,
        indices: SmallVec<[Value; 2]>,
        run: Run,
        mut guard: Value,
    ) -> Access {
        for (axis, &index) in indices.iter().enumerate() {
            let extent = self.views[&memory].axes[axis].extent;
            let bound = self.ir.with_constant(BinaryOp::Div, extent, run.step(axis));
            let is_inside = self.ir.binary(BinaryOp::Lt, index, bound);
            guard = self.ir.and(guard, is_inside);
        }
        Access {
            memory,
            address: Address::Axes(Axes {
                indices,
                run,
                lane: None,
            }),
            guard,
            site: self.site,
        }
    }

    fn load_run(&mut self, access: Access, len: u32) -> Vec<Value> {
        let element = self.source[access.memory].element;
        let result = self
            .ir
            .fresh(Type::item(element, Some(len).filter(|&len| len > 1)));
        self.ir.push(Stmt::Load {
            results: smallvec![result],
            access,
        });
        self.ir.split(result)
    }

    pub fn load(&mut self, region: &Region, strip: Strip, lens: [Value; 2]) -> Vec<Value> {
        let run = widest(region, strip);
        let mut elements = Vec::new();
        for piece in self.pieces(strip, run.len) {
            // Past its block, an output belongs to another workgroup.
            let guard = match self.source[region.memory].space {
                Space::Input => self.ir.bool(true),
                _ => self.is_within(piece, lens),
            };
            let access = self.access(region, piece, run, guard);
            elements.extend(self.load_run(access, run.len));
        }
        elements
    }

    /// A strip that lies along the runs of a gather.
    pub fn load_picks(&mut self, gather: Gather<'a>, strip: Strip, lens: [Value; 2]) -> Vec<Value> {
        let memory = gather.access.memory;
        let run = Run {
            len: gather.run.min(strip.width),
            ..self.views[&memory].unit.unwrap_or(Run::SINGLE)
        };
        let mut elements = Vec::new();
        for piece in self.pieces(strip, run.len) {
            self.scalars
                .extend(gather.position.into_iter().zip(piece.position));
            let exists = self.is_within(piece, lens);
            self.run_regardless(gather.code, exists);
            let indices = gather.indices.iter().enumerate().map(|(axis, &index)| {
                let index = self.scalar(index);
                self.ir.with_constant(BinaryOp::Div, index, run.step(axis))
            });
            let (indices, guard) = (indices.collect(), self.scalar(gather.access.guard));
            let access = self.guarded(memory, indices, run, guard);
            elements.extend(self.load_run(access, run.len));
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
