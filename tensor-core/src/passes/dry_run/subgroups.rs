//! Shuffles from lanes that have nothing to give, and code that needs subgroups of one size.

use super::Lint;
use super::sources::Source;
use super::walk::{Outcome, Stop, Walk};
use crate::ir::{AtomicOp, BinaryOp, Stmt, SubgroupOp, Value};

/// No device that has subgroups is likely to have smaller ones.
const SMALL_SUBGROUP: u32 = 8;

impl Walk<'_> {
    pub fn exchange(&mut self, op: SubgroupOp, [result, value, lane]: [Value; 3]) -> Outcome {
        let program = self.program;
        let Some(shuffle) = program.subgroup_use.shuffle(result) else {
            return Ok(());
        };
        self.spend(8 * self.rows.size as u64)?;
        let size = self.launch.subgroup_size;
        let lanes = &self.values[lane.index()];
        let source = |member| op.source(member, lanes.get(member)?, size);
        self.undefined
            .shuffle(program, [result, value], self.active, size, source);

        // A lane that follows from `lane_id()` may be meant to wrap around, and the host may have
        // chosen one that it passes for its device.
        let is_constant = self.sources.source(shuffle.reach) == Source::default();
        let reach = self.row(shuffle.reach).shared_by(self.active.sure);
        if let Some(reach) = reach.filter(|&reach| is_constant && reach >= size.max(SMALL_SUBGROUP))
        {
            let problem = format!(
                "this shuffle needs subgroups of over {reach}, and a device may have {size}"
            );
            let fix = "derive the lane from `subgroup_size()`, or combine values with \
                       `subgroup_sum` and its like";
            let lint = Lint::AssumedSubgroupSize;
            self.report
                .warn(program, lint, shuffle.location, problem, fix);
        }
        Ok(())
    }

    pub fn follow_undefined(&mut self, stmt: &Stmt) -> Outcome {
        self.spend(4 * self.rows.size as u64)?;
        let truth = |value: Value| self.rows.truth(&self.values[value.index()]);
        let outcome = self
            .undefined
            .follow(self.program, stmt, self.active, truth);
        outcome.map_err(|fault| {
            self.report.fault = Some(*fault);
            Stop::Faulted
        })
    }

    /// A kernel that never asks about subgroups, and gives out a total over one, takes a subgroup
    /// for the workgroup or for some other fixed part of it.
    pub fn watch_totals(&mut self, output: &Stmt) {
        let program = self.program;
        let value = match *output {
            _ if program.subgroup_use.is_aware || program.workgroup_size <= SMALL_SUBGROUP => {
                return;
            }
            Stmt::Store { ref values, .. } => values[0],
            // Extremes come to the same, however they are grouped.
            Stmt::Atomic {
                op: AtomicOp::Update(BinaryOp::Add),
                operand,
                ..
            } => operand,
            _ => return,
        };
        let Some(place) = self.sources.total(value) else {
            return;
        };
        let total = program.subgroup_use.totals[place];
        let problem = format!(
            "`{}` covers one subgroup, whose size differs between devices, and so will the result",
            total.function
        );
        let fix = match total.function.replace("subgroup", "workgroup") {
            whole if whole.ends_with("product") => "go by `subgroup_id()` and `lane_id()`".into(),
            whole => format!("use `{whole}`, or go by `subgroup_id()` and `lane_id()`"),
        };
        let lint = Lint::AssumedSubgroupSize;
        self.report
            .warn(program, lint, total.location, problem, fix);
    }
}
