//! Follows what a shuffle takes from an inactive lane, for the CPU device and the dry run.
//!
//! Such a value is harmless until it is stored: a reduction by shuffles leaves rubbish in the lanes
//! that nobody asks. An invocation is marked only if its value is sure to be undefined.

use rustc_hash::FxHashMap;

use crate::error::{Error, Location};
use crate::ir::mask::Mask;
use crate::ir::{BinaryOp, Op, Program, Stmt, SubgroupOp, Type, Value, Variable};

/// Who runs a statement whatever the data, and who runs it for some data.
#[derive(Clone, Copy, Default)]
pub struct Activity {
    pub sure: Mask,
    pub possible: Mask,
}

/// Whose value is known not to be zero, and whose is known to be.
#[derive(Clone, Copy, Default)]
pub struct Truth {
    pub yes: Mask,
    pub no: Mask,
}

/// One invocation's shuffle from an inactive lane.
#[derive(Clone, Copy)]
struct Cause {
    location: Location,
    invocation: u32,
    lane: u32,
    lane_exists: bool,
}

/// The invocations whose value is undefined, each with the cause. It is never empty.
type Marks = FxHashMap<usize, Cause>;

#[derive(Default)]
pub struct Undefined {
    values: FxHashMap<Value, Marks>,
    variables: FxHashMap<Variable, Marks>,
}

impl Undefined {
    /// Whether there is nothing to follow.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.variables.is_empty()
    }

    fn marks(&self, value: Value, among: impl Fn() -> Mask) -> Marks {
        let Some(marks) = self.values.get(&value) else {
            return Marks::default();
        };
        let among = among();
        let kept = marks.iter().filter(|mark| among.has(*mark.0));
        kept.map(|(&who, &cause)| (who, cause)).collect()
    }

    fn define(&mut self, value: Value, marks: Marks) {
        if marks.is_empty() {
            self.values.remove(&value);
        } else {
            self.values.insert(value, marks);
        }
    }

    /// Takes in a subgroup operation, if it is one of the author's shuffles. `source` gives the
    /// invocation that each one reads, where that is known.
    pub fn shuffle(
        &mut self,
        program: &Program,
        [result, value]: [Value; 2],
        active: Activity,
        subgroup_size: u32,
        source: impl Fn(usize) -> Option<usize>,
    ) {
        let Some(shuffle) = program.subgroup_use.shuffle(result) else {
            return;
        };
        let given = self.values.get(&value);
        let marks = active.sure.invocations().filter_map(|invocation| {
            let source = source(invocation)?;
            let cause = if active.possible.has(source) {
                *given?.get(&source)?
            } else {
                Cause {
                    location: shuffle.location,
                    invocation: invocation as u32,
                    lane: source as u32 % subgroup_size,
                    lane_exists: source < program.workgroup_size as usize,
                }
            };
            Some((invocation, cause))
        });
        self.define(result, marks.collect());
    }

    /// Takes in any statement before it runs, and faults if it stores an undefined value.
    pub fn follow(
        &mut self,
        program: &Program,
        stmt: &Stmt,
        active: Activity,
        truth: impl Fn(Value) -> Truth,
    ) -> Result<(), Box<Error>> {
        let stored = match stmt {
            &Stmt::Let(value) => {
                let marks = self.computed(program, value, active.sure, &truth);
                self.define(value, marks);
                return Ok(());
            }
            Stmt::Get { result, item } => {
                let marks = self.variables.get(&item.variable).cloned();
                self.define(*result, marks.unwrap_or_default());
                return Ok(());
            }
            Stmt::Set { item, value } if !program[item.variable].is_array() => {
                let mut marks = self.variables.remove(&item.variable).unwrap_or_default();
                marks.retain(|&who, _| !active.possible.has(who));
                marks.extend(self.marks(*value, || active.sure));
                if !marks.is_empty() {
                    self.variables.insert(item.variable, marks);
                }
                return Ok(());
            }
            &Stmt::Subgroup {
                result,
                op: SubgroupOp::Reduce(_) | SubgroupOp::InclusiveSum,
                value,
                ..
            } => {
                self.define(result, self.marks(value, || active.sure));
                return Ok(());
            }
            Stmt::Store { values, .. } => &values[..],
            Stmt::Atomic { operand, .. } => std::slice::from_ref(operand),
            _ => return Ok(()),
        };
        let guarded = || stmt.access().map(|access| truth(access.guard).yes);
        let storing = || active.sure & guarded().unwrap_or_default();
        let marks = stored.iter().flat_map(|&value| self.marks(value, storing));
        match marks.min_by_key(|mark| mark.0) {
            Some((_, cause)) => Err(Box::new(cause.fault(program))),
            None => Ok(()),
        }
    }

    /// An undefined operand doesn't count where another one settles the result.
    fn computed(
        &self,
        program: &Program,
        value: Value,
        active: Mask,
        truth: &impl Fn(Value) -> Truth,
    ) -> Marks {
        let ty = program[value].ty;
        let mut marks = Marks::default();
        match program[value].op {
            Op::Select(condition, then, otherwise) => {
                marks.extend(self.marks(then, || truth(condition).yes));
                marks.extend(self.marks(otherwise, || truth(condition).no));
                marks.extend(self.marks(condition, || active));
            }
            Op::Binary(BinaryOp::And | BinaryOp::Mul, a, b) if !ty.is_float() => {
                marks.extend(self.marks(a, || truth(b).yes));
                marks.extend(self.marks(b, || truth(a).yes));
            }
            Op::Binary(BinaryOp::Or, a, b) if ty == Type::BOOL => {
                marks.extend(self.marks(a, || truth(b).no));
                marks.extend(self.marks(b, || truth(a).no));
            }
            // Its other lanes may be all that is used.
            Op::Extract(..) => {}
            op => op.operands(|operand| marks.extend(self.marks(operand, || active))),
        }
        marks
    }
}

impl Cause {
    fn fault(self, program: &Program) -> Error {
        let (reason, fix) = if self.lane_exists {
            (
                "doesn't make the call",
                "move the shuffle out of the branch or loop, so that every lane makes it",
            )
        } else {
            (
                "lies past the end of the workgroup",
                "keep the lane inside the workgroup, or make the workgroup whole subgroups",
            )
        };
        Error::InactiveLane {
            kernel: program.name,
            location: self.location,
            invocation: self.invocation,
            lane: self.lane,
            reason,
            fix,
        }
    }
}
