//! Runs one workgroup: every statement for all invocations that may be there, before the next.

use super::loops::OpenLoop;
use super::rows::{Row, Rows, is_tracked};
use super::shadow::Shadows;
use super::sources::{Source, Sources};
use super::tiles::Tiles;
use super::{Launch, Report, Subject, is_about_range};
use crate::background::Instant;
use crate::ir::mask::Mask;
use crate::ir::{Builtin, Label, Op, Program, Reach, Site, Stmt, Value, View};
use crate::passes::undefined::{Activity, Truth, Undefined};
use crate::passes::uniformity::Uniformity;

/// The steps that any statement takes.
const STATEMENT_STEPS: u64 = 40;
/// A small kernel is done before the first look, so a busy machine can't hide its mistakes.
const STEPS_BETWEEN_CLOCKS: u64 = 500_000;

pub enum Stop {
    /// No invocation gets further, whatever the data.
    Faulted,
    /// This workgroup has had its steps.
    Spent,
}

pub type Outcome = Result<(), Stop>;

/// A loop or a scope, and those who may have jumped to it.
pub struct Target {
    pub label: Label,
    pub by_break: Mask,
    pub by_continue: Mask,
}

pub struct Walk<'a> {
    pub subject: &'a Subject,
    pub program: &'a Program,
    pub sources: &'a Sources,
    pub launch: Launch<'a>,
    pub report: Report,
    /// How many this workgroup has left.
    pub steps: u64,
    steps_to_clock: u64,
    pub rows: Rows,
    pub values: Vec<Row>,
    /// Each variable's items. It is empty until they are first used.
    pub variables: Vec<Vec<Row>>,
    pub active: Activity,
    /// Outermost first.
    pub targets: Vec<Target>,
    pub loops: Vec<OpenLoop>,
    /// For each memory.
    pub views: Vec<Option<&'a View>>,
    pub shadows: Shadows,
    pub tiles: Tiles,
    pub undefined: Undefined,
    /// Set for the run that supposes.
    pub supposing: Option<&'a Uniformity>,
    pub jumps_not_taken: u32,
    workgroup_id: Option<Value>,
}

impl<'a> Walk<'a> {
    pub fn new(
        subject: &'a Subject,
        sources: &'a Sources,
        launch: Launch<'a>,
        report: Report,
    ) -> Self {
        let program = &subject.program;
        let rows = Rows::new(program.workgroup_size as usize);
        let size = launch.subgroup_size;
        let by_id = |of: &dyn Fn(u32) -> u32| rows.tabulate(|id| Some(of(id as u32)));
        let leaves = program.values.iter().map(|info| match info.op {
            _ if !is_tracked(info.ty) => Row::Unknown,
            Op::Const(bits) => Row::Same(bits),
            Op::Param(word) => launch.words[word as usize].map_or(Row::Unknown, Row::Same),
            Op::Builtin(Builtin::LocalId) => by_id(&|id| id),
            Op::Builtin(Builtin::LaneId { .. }) => by_id(&|id| id % size),
            Op::Builtin(Builtin::SubgroupId { .. }) => by_id(&|id| id / size),
            Op::Builtin(Builtin::SubgroupSize) => Row::Same(size),
            _ => Row::Unknown,
        });
        let mut ops = program.values.iter().map(|info| info.op);
        let workgroup_id = ops.position(|op| op == Op::Builtin(Builtin::WorkgroupId));
        Self {
            subject,
            program,
            sources,
            launch,
            report,
            steps: 0,
            steps_to_clock: STEPS_BETWEEN_CLOCKS,
            rows,
            values: leaves.collect(),
            variables: vec![Vec::new(); program.variables.len()],
            active: Activity::default(),
            targets: Vec::new(),
            loops: Vec::new(),
            views: vec![None; program.memories.len()],
            shadows: Shadows::new(program, size),
            tiles: Tiles::new(subject, sources),
            undefined: Undefined::default(),
            supposing: None,
            jumps_not_taken: 0,
            workgroup_id: workgroup_id.map(|place| Value(place as u32)),
        }
    }

    pub fn workgroup(&mut self, id: u32, steps: u64) -> Outcome {
        self.steps = steps;
        if let Some(leaf) = self.workgroup_id {
            self.values[leaf.index()] = Row::Same(id);
        }
        self.variables.iter_mut().for_each(Vec::clear);
        self.targets.clear();
        self.loops.clear();
        self.undefined = Undefined::default();
        self.active = Activity {
            sure: self.rows.everyone,
            possible: self.rows.everyone,
        };
        self.shadows.start_workgroup(id);
        self.tiles.start_workgroup();
        self.spend(STATEMENT_STEPS + self.variables.len() as u64)?;
        self.block(&self.program.body)?;
        self.review_tiles();
        Ok(())
    }

    pub fn finish(mut self) -> Report {
        if self.report.is_complete {
            self.review_outputs();
        }
        self.report
    }

    pub fn spend(&mut self, steps: u64) -> Outcome {
        self.steps_to_clock = self.steps_to_clock.saturating_sub(steps);
        if self.steps_to_clock == 0 {
            let deadline = self.launch.effort.deadline;
            if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Err(Stop::Spent);
            }
            self.steps_to_clock = STEPS_BETWEEN_CLOCKS;
        }
        let left = self.steps.checked_sub(steps);
        self.steps = left.unwrap_or(0);
        left.map(drop).ok_or(Stop::Spent)
    }

    #[inline]
    pub fn row(&self, value: Value) -> &Row {
        &self.values[value.index()]
    }

    pub fn truth(&self, value: Value) -> Truth {
        self.rows.truth(self.row(value))
    }

    /// The active invocations for which a condition holds.
    pub fn those(&self, Truth { yes, no }: Truth) -> Activity {
        Activity {
            sure: self.active.sure & yes,
            possible: self.active.possible - no,
        }
    }

    /// Goes on after a construct. Those who were sure to enter it are sure to come out, unless they
    /// may have jumped past it.
    pub fn rejoin(&mut self, entered: Mask, possible: Mask) {
        let stay = |sure, target: &Target| sure - target.by_break - target.by_continue;
        self.active = Activity {
            sure: self.targets.iter().fold(entered, stay) & possible,
            possible,
        };
    }

    pub fn block(&mut self, block: &'a [Stmt]) -> Outcome {
        for (place, stmt) in block.iter().enumerate() {
            if self.active.possible.is_empty() {
                return self.pass_over(&block[place..]);
            }
            self.spend(STATEMENT_STEPS)?;
            if !self.undefined.is_empty() {
                self.follow_undefined(stmt)?;
            }
            self.statement(stmt)?;
        }
        Ok(())
    }

    fn statement(&mut self, stmt: &'a Stmt) -> Outcome {
        match *stmt {
            Stmt::Let(value) => {
                let mut varies = false;
                let op = self.program[value].op;
                op.operands(|operand| varies |= matches!(self.row(operand), Row::Each(_)));
                self.values[value.index()] = self.rows.compute(self.program, value, &self.values);
                return self.spend(if varies { self.rows.size as u64 } else { 0 });
            }
            Stmt::View(ref view) => self.views[view.memory.index()] = Some(view),
            Stmt::Get { result, ref item } if is_tracked(self.program[result].ty) => {
                self.values[result.index()] = self.get(item)?;
            }
            Stmt::Set { ref item, value } if is_tracked(self.program[value].ty) => {
                return self.set(item, value);
            }
            Stmt::Load { .. } | Stmt::Store { .. } | Stmt::Atomic { .. } => {
                return self.access(stmt);
            }
            Stmt::FragmentLoad { access, .. } => return self.fragment(access, false),
            Stmt::FragmentStore { access, .. } => return self.fragment(access, true),
            Stmt::UniformLoad { site, .. } => self.barrier(Reach::Workgroup, site),
            Stmt::Barrier { reach, site } => self.barrier(reach, site),
            Stmt::Subgroup {
                result,
                op,
                value,
                lane,
            } => return self.exchange(op, [result, value, lane]),
            Stmt::Check {
                ok,
                index,
                bound,
                site,
            } if self.subject.is_live[site.index()] => return self.check(ok, [index, bound], site),
            Stmt::If {
                condition,
                ref then,
                ref otherwise,
            } if self.supposes(condition) => {
                return self.suppose_branch([then, otherwise]);
            }
            Stmt::If {
                condition,
                ref then,
                ref otherwise,
            } => {
                let Truth { yes, no } = self.truth(condition);
                let entered = self.active.sure;
                let others = self.those(Truth { yes: no, no: yes });
                self.active = self.those(Truth { yes, no });
                self.block(then)?;
                let after_then = std::mem::replace(&mut self.active, others).possible;
                self.block(otherwise)?;
                self.rejoin(entered, after_then | self.active.possible);
            }
            Stmt::Loop {
                label,
                site,
                count,
                ref body,
            } => return self.repeat(label, site, count, body),
            Stmt::Scope { label, ref body } => {
                let entered = self.active.sure;
                self.open(label);
                self.block(body)?;
                let jumped = self.close();
                self.rejoin(entered, self.active.possible | jumped);
            }
            Stmt::Break(label) | Stmt::Continue(label) => {
                let jumping = std::mem::take(&mut self.active).possible;
                if let Some(target) = self.targets.iter_mut().rfind(|open| open.label == label) {
                    let waiting = match stmt {
                        Stmt::Break(_) => &mut target.by_break,
                        _ => &mut target.by_continue,
                    };
                    *waiting = *waiting | jumping;
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn open(&mut self, label: Label) {
        self.targets.push(Target {
            label,
            by_break: Mask::default(),
            by_continue: Mask::default(),
        });
    }

    /// Gives those who may have left the innermost target.
    pub fn close(&mut self) -> Mask {
        let target = self.targets.pop();
        target.map(|target| target.by_break).unwrap_or_default()
    }

    fn barrier(&mut self, reach: Reach, site: Site) {
        // It counts as an order, so no race across it is sure, and none is ruled out.
        if self.active.sure != self.active.possible {
            self.report.race_doubts.add(self.program[site].location);
        }
        self.shadows.barrier(reach, self.active.possible);
    }

    fn check(&mut self, ok: Value, operands: [Value; 2], site: Site) -> Outcome {
        let info = &self.program[site];
        let Truth { yes, no } = self.truth(ok);
        let Some(culprit) = (self.active.sure & no).invocations().next() else {
            if is_about_range(&info.kind) && !(self.active.possible - yes).is_empty() {
                self.report.index_doubts.add(info.location);
            }
            return Ok(());
        };
        if self.launch.is_example && self.sources.source(ok).has(Source::ARGUMENT) {
            if !is_about_range(&info.kind) {
                return Err(Stop::Faulted);
            }
            self.report.extent_doubts.add(info.location);
            return Ok(());
        }
        // A panic's message may show data, and then the device has to word it.
        if let [Some(index), Some(bound)] = operands.map(|value| self.row(value).get(culprit)) {
            self.report.fault = Some(self.program.fault(site, index, bound));
        }
        Err(Stop::Faulted)
    }
}
