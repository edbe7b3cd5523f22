//! Rejects barriers and fragment operations that only some invocations reach.
//!
//! The macro finds most such barriers at compile time. This pass sees through every helper.

use crate::error::{Error, Result};
use crate::ir::{Block, Builtin, Label, Op, Program, Reach, Site, Space, Stmt, SubgroupOp, Value};

/// The widest set of invocations that agree on a value, or that run a statement together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Varies {
    Never,
    BetweenSubgroups,
    BetweenInvocations,
}

struct Analysis<'a> {
    program: &'a Program,
    values: Vec<Varies>,
    variables: Vec<Varies>,
    /// How the invocations that are still inside each loop differ, at the top of its body.
    loops: Vec<Varies>,
    changed: bool,
    divergent: Option<(Site, &'static str)>,
}

/// Jumps that have been taken by some invocations and have not landed yet.
type Pending = Vec<(Label, Varies)>;

pub fn check(program: &Program) -> Result<()> {
    let waits = |stmt: &Stmt| {
        matches!(
            stmt,
            Stmt::Barrier { .. }
                | Stmt::UniformLoad { .. }
                | Stmt::FragmentLoad { .. }
                | Stmt::FragmentStore { .. }
        )
    };
    if !program.any(waits) {
        return Ok(());
    }
    let leaves = program.values.iter().map(|info| match info.op {
        Op::Builtin(Builtin::LocalId | Builtin::LaneId { .. }) => Varies::BetweenInvocations,
        Op::Builtin(Builtin::SubgroupId { .. }) => Varies::BetweenSubgroups,
        _ => Varies::Never,
    });
    let mut analysis = Analysis {
        program,
        values: leaves.collect(),
        variables: vec![Varies::Never; program.variables.len()],
        loops: vec![Varies::Never; program.labels as usize + 1],
        changed: true,
        divergent: None,
    };
    while std::mem::take(&mut analysis.changed) {
        analysis.block(&program.body, Varies::Never);
    }
    let Some((site, problem)) = analysis.divergent else {
        return Ok(());
    };
    Err(Error::InvalidKernel {
        kernel: program.name,
        location: program[site].location,
        problem: problem.into(),
        fix: "move it out of the branch or loop, or make the condition the same for all of them",
    })
}

fn raise(slot: &mut Varies, to: Varies, changed: &mut bool) {
    *changed |= to > *slot;
    *slot = to.max(*slot);
}

impl Analysis<'_> {
    fn block(&mut self, block: &Block, mut control: Varies) -> Pending {
        let mut pending = Pending::new();
        for stmt in block {
            for jump in self.statement(stmt, control) {
                control = control.max(jump.1);
                pending.push(jump);
            }
        }
        pending
    }

    fn statement(&mut self, stmt: &Stmt, control: Varies) -> Pending {
        let mut operands = Varies::Never;
        stmt.operands(self.program, |value| {
            operands = operands.max(self.values[value.index()])
        });
        let here = control.max(operands);
        let result = match stmt {
            Stmt::If {
                then, otherwise, ..
            } => return [self.block(then, here), self.block(otherwise, here)].concat(),
            Stmt::Break(label) | Stmt::Continue(label) => {
                if matches!(stmt, Stmt::Break(_)) {
                    raise(
                        &mut self.loops[label.0 as usize],
                        control,
                        &mut self.changed,
                    );
                }
                return vec![(*label, control)];
            }
            Stmt::Scope { label, body } => return self.leave(*label, body, control),
            Stmt::Loop { label, body, .. } => {
                let pending = self.leave(*label, body, here.max(self.loops[label.0 as usize]));
                for &(_, jump) in &pending {
                    raise(&mut self.loops[label.0 as usize], jump, &mut self.changed);
                }
                return pending;
            }
            Stmt::Set { variable, .. } => {
                raise(
                    &mut self.variables[variable.index()],
                    here,
                    &mut self.changed,
                );
                here
            }
            Stmt::Get { variable, .. } => operands.max(self.variables[variable.index()]),
            Stmt::Load { access, .. } if self.program[access.memory].space == Space::Input => {
                operands
            }
            Stmt::Subgroup {
                op: SubgroupOp::Reduce(_) | SubgroupOp::Ballot(_),
                ..
            } => control.max(Varies::BetweenSubgroups),
            Stmt::Load { .. }
            | Stmt::Atomic { .. }
            | Stmt::Subgroup { .. }
            | Stmt::Faulted { .. } => Varies::BetweenInvocations,
            Stmt::Barrier {
                reach: Reach::Workgroup,
                site,
            }
            | Stmt::UniformLoad { site, .. } => {
                self.require(
                    control == Varies::Never,
                    *site,
                    "only some invocations of the workgroup reach this barrier",
                );
                Varies::Never
            }
            Stmt::Barrier {
                reach: Reach::Subgroup,
                site,
            } => {
                self.require(
                    control <= Varies::BetweenSubgroups,
                    *site,
                    "only some invocations of a subgroup reach this barrier",
                );
                Varies::Never
            }
            Stmt::FragmentLoad { access, .. } | Stmt::FragmentStore { access, .. } => {
                let problem = "the invocations of a subgroup disagree on whether, or where, this fragment moves";
                self.require(here <= Varies::BetweenSubgroups, access.site, problem);
                Varies::BetweenSubgroups
            }
            _ => operands,
        };
        stmt.results().iter().for_each(|value: &Value| {
            raise(&mut self.values[value.index()], result, &mut self.changed)
        });
        Pending::new()
    }

    /// Analyses the body of a loop or scope, where the jumps to `label` land.
    fn leave(&mut self, label: Label, body: &Block, control: Varies) -> Pending {
        let mut pending = self.block(body, control);
        pending.retain(|(target, _)| *target != label);
        pending
    }

    fn require(&mut self, holds: bool, site: Site, problem: &'static str) {
        if !holds {
            self.divergent.get_or_insert((site, problem));
        }
    }
}
