//! The elements of a block: read where it is held, or computed on the spot.

use super::emitter::Emitter;
use super::strips::Strip;
use crate::ir::{BlockOp, Blockwise, Stmt, Value, any};

impl<'a> Emitter<'a> {
    /// Those past the block's lengths have any value.
    pub fn elements(&mut self, block: Value, strip: Strip) -> Vec<Value> {
        match self.placements.deferred(block) {
            Some(definition) => {
                let elements = self.compute(definition, strip);
                self.watch_scaling(block, &elements);
                elements
            }
            None => {
                let array = self.held[&block].clone();
                self.read_strip(&array, strip)
            }
        }
    }

    /// Runs a load, a map, or the transposition of a block that is computed anywhere.
    pub fn compute(&mut self, stmt: &'a Blockwise, strip: Strip) -> Vec<Value> {
        let lens = stmt.lens.map(|len| self.scalar(len));
        match &stmt.op {
            BlockOp::Load { region, .. } => self.load(region, strip, lens),
            BlockOp::Transpose { input, .. } => self.elements(*input, strip.transposed()),
            BlockOp::Map {
                result,
                inputs,
                params,
                body,
            } => {
                if let Some(gather) = self.placements.gather(*result)
                    && gather.along == strip.along
                    && gather.run.min(strip.width) > 1
                {
                    return self.load_picks(gather, strip, lens);
                }
                let given =
                    Vec::from_iter(inputs.iter().map(|&input| self.stretched(input, strip)));
                let lanes = self.pieces(strip, 1).into_iter().enumerate();
                let results = lanes.map(|(number, lane)| {
                    let elements = given.iter().map(|elements| elements[number]);
                    let arguments = lane.position.into_iter().chain(elements);
                    self.scalars.extend(params.iter().copied().zip(arguments));
                    self.run_element(body, lane, lens)
                });
                results.collect()
            }
            BlockOp::Store { .. } | BlockOp::Reduce { .. } | BlockOp::Dot { .. } => {
                unreachable!("what needs other invocations is held")
            }
        }
    }

    /// As [`Self::elements`], where an axis of size 1 serves every position.
    fn stretched(&mut self, block: Value, mut strip: Strip) -> Vec<Value> {
        let width = strip.width as usize;
        for (axis, size) in self.sizes(block).into_iter().enumerate() {
            if size == 1 {
                strip.position[axis] = self.ir.u32(0);
                strip.slot[axis] = strip.position[axis];
                if axis == strip.along {
                    strip.width = 1;
                }
            }
        }
        let elements = self.elements(block, strip);
        elements.into_iter().cycle().take(width).collect()
    }

    /// Runs an element's code with no branch around it, so that the loads of many overlap. Its
    /// checks fail only where it `exists`, and its loads keep their guards.
    pub fn run_regardless(&mut self, code: &'a [Stmt], exists: Value) {
        self.exists = Some(exists);
        self.statements(code);
        self.exists = None;
    }

    /// Code that could fault, print or never end runs only for an element that exists.
    fn run_element(&mut self, body: &'a [Stmt], lane: Strip, lens: [Value; 2]) -> Value {
        let [code @ .., Stmt::Yield(given)] = body else {
            unreachable!("the verifier has seen a `Yield`")
        };
        let needs_element = any(code, &|stmt| {
            matches!(
                stmt,
                Stmt::Check { .. } | Stmt::Loop { .. } | Stmt::Print { .. }
            )
        });
        if !needs_element {
            let unknown = self.ir.bool(false);
            self.run_regardless(code, unknown);
            return self.scalar(*given);
        }
        let ty = self.source[*given].ty;
        let result = self.ir.variable("element", ty, &[]);
        let zero = self.ir.constant(ty, 0);
        self.ir.set(result, zero);
        let exists = self.is_within(lane, lens);
        self.when(exists, |this| {
            this.statements(code);
            let value = this.scalar(*given);
            this.ir.set(result, value);
        });
        self.ir.get(result)
    }
}
