//! Runs a gather's code, to find what it picks.
//!
//! Keeping the particulars of a fault would take more instructions than the copies do. So the
//! fetchers only count the runs whose checks pass, and go over them again if any is missing.

use crate::ir::streams::{Arrival, GROUP};
use crate::ir::{BinaryOp, Stmt, Value, any};
use crate::passes::blocks::emitter::Emitter;
use crate::passes::blocks::gathers::Gather;

fn is_check(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Check { .. })
}

impl<'a> Emitter<'a> {
    pub(super) fn gather_all(
        &mut self,
        number: usize,
        gather: Gather<'a>,
        lens: [Value; 2],
    ) -> Arrival {
        // One in a branch would be reported at once, and so maybe in place of its cause.
        let mut inner = gather.code.iter().flat_map(Stmt::blocks);
        let defers = gather.code.iter().any(is_check) && !inner.any(|inner| any(inner, &is_check));
        let mut passed = self.ir.u32(0);
        let arrival = self.copy_all(number, gather.run, lens, |this, position, exists| {
            let passes = this.pick(gather, position, exists, defers);
            let counts = this.ir.and(exists, passes);
            let more = this.ir.with_constant(BinaryOp::Add, passed, 1);
            passed = this.ir.select(counts, more, passed);
            let indices = gather.indices.iter().map(|&index| this.scalar(index));
            let indices = indices.collect();
            (
                gather.access.memory,
                indices,
                this.scalar(gather.access.guard),
            )
        });
        if defers {
            self.report_picks(number, gather, lens, passed);
        }
        arrival
    }

    /// Runs the code for one position, and gives whether the checks that it `defers` pass.
    fn pick(
        &mut self,
        gather: Gather<'a>,
        position: [Value; 2],
        exists: Value,
        defers: bool,
    ) -> Value {
        self.scalars
            .extend(gather.position.into_iter().zip(position));
        let mut passes = self.ir.bool(true);
        for (number, stmt) in gather.code.iter().enumerate() {
            if matches!(stmt, Stmt::Load { .. } | Stmt::Check { .. }) {
                let mut operands = Vec::new();
                stmt.operands(self.source, |operand| operands.push(self.scalar(operand)));
                // A line's later runs exist only if its earlier ones do, whose results still stand.
                if self.pipe.done.insert(number, operands.clone()) == Some(operands) {
                    continue;
                }
            }
            match *stmt {
                Stmt::Check { ok, .. } if defers => {
                    let ok = self.scalar(ok);
                    passes = self.ir.and(passes, ok);
                }
                _ => self.run_regardless(std::slice::from_ref(stmt), exists),
            }
        }
        passes
    }

    /// Unless all of this invocation's runs have `passed`, goes over them again with their checks.
    fn report_picks(&mut self, number: usize, gather: Gather<'a>, lens: [Value; 2], passed: Value) {
        let supply = self.plan.routes.supplies[number];
        let box_steps = self.plan.rings[number].shape.box_steps();
        let (line, step, lines) = self.first_run(number, gather.run, GROUP);
        let axes = [
            (1 - supply.along, line, lines),
            (supply.along, step, box_steps),
        ];
        let [own_lines, own_boxes] = axes.map(|(axis, first, pitch)| {
            let end = self.ir.binary(BinaryOp::Max, lens[axis], first);
            let rest = self.ir.binary(BinaryOp::Sub, end, first);
            self.ir.with_constant(BinaryOp::DivCeil, rest, pitch)
        });
        let runs = self.ir.binary(BinaryOp::Mul, own_lines, own_boxes);
        let has_failed = self.ir.binary(BinaryOp::Lt, passed, runs);
        self.when(has_failed, |this| {
            this.count_to(own_lines, &mut |this, earlier| {
                let line = this.ir.scaled_add(earlier, lines, line);
                this.count_to(own_boxes, &mut |this, earlier| {
                    let step = this.ir.scaled_add(earlier, box_steps, step);
                    let position = this.position_in(&supply, (line, 0), (step, 0));
                    this.scalars
                        .extend(gather.position.into_iter().zip(position));
                    let exists = this.ir.bool(true);
                    this.run_regardless(gather.code, exists);
                });
            });
        });
    }
}
