//! Runs one workgroup: every statement for all active invocations, before the next.

use super::races::Races;
use super::registers::Row;
use super::{FRAGMENT_SIZE, Launch};
use crate::error::Error;
use crate::ir::mask::Mask;
use crate::ir::{
    Block, Builtin, Count, Item, Label, Op, Program, Reach, Stmt, Type, Value, Variable, eval, walk,
};
use crate::passes::undefined::Undefined;

/// The first fault ends the launch, since its results are poisoned anyway.
pub type Outcome = Result<(), Box<Error>>;

const BY_BREAK: usize = 0;
const BY_CONTINUE: usize = 1;

pub struct Workgroup<'a> {
    pub launch: &'a Launch<'a>,
    pub program: &'a Program,
    pub size: usize,
    rows: Vec<Vec<u32>>,
    /// Each variable's items, one row after another.
    variables: Vec<Vec<u32>>,
    /// A register's bits for each element of each shared array.
    pub shared: Vec<Vec<u32>>,
    pub active: Mask,
    everyone: Mask,
    /// For each label, who has left by `Break` and who by `Continue`.
    jumped: Vec<[Mask; 2]>,
    pub races: Races<'a>,
    pub undefined: Undefined,
}

impl<'a> Workgroup<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Self {
        let program = launch.program;
        let size = launch.program.workgroup_size as usize;
        let fragment_row =
            size.div_ceil(launch.subgroup_size as usize) * (FRAGMENT_SIZE * FRAGMENT_SIZE) as usize;
        let row_length = |kind| match kind {
            Row::Words => size,
            Row::Pairs => 2 * size,
            Row::Fragments => fragment_row,
        };
        let mut variables = vec![Vec::new(); program.variables.len()];
        walk(&program.body, &mut |stmt| {
            if let Some(&Item { variable, .. }) = stmt.item() {
                let info = &program[variable];
                variables[variable.index()]
                    .resize(info.len() as usize * row_length(Row::of(info.ty)), 0);
            }
        });
        let mut workgroup = Self {
            launch,
            program,
            size,
            rows: launch
                .registers
                .kinds
                .iter()
                .map(|&kind| vec![0; row_length(kind)])
                .collect(),
            variables,
            shared: program
                .memories
                .iter()
                .map(|memory| {
                    vec![0; memory.shared_len().unwrap_or(0) as usize * memory.element.words()]
                })
                .collect(),
            active: Mask::default(),
            everyone: Mask::of(&vec![1; size]),
            jumped: vec![Default::default(); program.labels as usize + 1],
            races: Races::new(program, launch.subgroup_size),
            undefined: Undefined::default(),
        };
        launch
            .registers
            .leaves
            .iter()
            .for_each(|&leaf| workgroup.fill_leaf(leaf, 0));
        workgroup
    }

    fn fill_leaf(&mut self, leaf: Value, id: u32) {
        let launch = self.launch;
        let op = self.program[leaf].op;
        if let Some(bits) = self.program.constant_lanes(leaf) {
            let size = self.size;
            for (half, words) in self.row_mut(leaf).chunks_mut(size).enumerate() {
                words.fill((bits[0] >> (32 * (half % 2))) as u32);
            }
            return;
        }
        for (invocation, register) in (0..).zip(self.row_mut(leaf)) {
            *register = match op {
                Op::Param(word) => launch.words[word as usize],
                Op::Builtin(Builtin::WorkgroupId) => id,
                Op::Builtin(Builtin::LaneId { .. }) => invocation % launch.subgroup_size,
                Op::Builtin(Builtin::SubgroupId { .. }) => invocation / launch.subgroup_size,
                Op::Builtin(Builtin::SubgroupSize) => launch.subgroup_size,
                _ => invocation,
            };
        }
    }

    pub fn run(&mut self, id: u32) -> Outcome {
        let leaves = &self.launch.registers.leaves;
        if let Some(&leaf) = leaves
            .iter()
            .find(|&&leaf| self.program[leaf].op == Op::Builtin(Builtin::WorkgroupId))
        {
            self.fill_leaf(leaf, id);
        }
        self.active = self.everyone;
        self.races.start_workgroup(id);
        self.undefined = Undefined::default();
        self.block(&self.program.body)
    }

    #[inline]
    pub fn row(&self, value: Value) -> &[u32] {
        &self.rows[self.launch.registers.rows[value.index()] as usize]
    }

    #[inline]
    pub fn row_mut(&mut self, value: Value) -> &mut Vec<u32> {
        &mut self.rows[self.launch.registers.rows[value.index()] as usize]
    }

    /// One invocation's register, of either width.
    #[inline]
    pub fn bits(&self, value: Value, invocation: usize) -> u64 {
        let row = self.row(value);
        let high = row.get(self.size + invocation).copied().unwrap_or(0);
        u64::from(high) << 32 | u64::from(row[invocation])
    }

    /// Sets one invocation's register in `row`, which has either width.
    #[inline]
    pub fn put(&self, row: &mut [u32], invocation: usize, bits: u64) {
        row[invocation] = bits as u32;
        if let Some(high) = row.get_mut(self.size + invocation) {
            *high = (bits >> 32) as u32;
        }
    }

    /// Fills the row of `result`, with the rest of the workgroup at hand.
    pub fn define<T>(&mut self, result: Value, fill: impl FnOnce(&mut Self, &mut [u32]) -> T) -> T {
        let mut row = std::mem::take(self.row_mut(result));
        let outcome = fill(self, &mut row);
        *self.row_mut(result) = row;
        outcome
    }

    /// The active invocations for which `condition` holds.
    pub fn those(&self, condition: Value) -> Mask {
        if self.program.constant(condition) == Some(1) {
            self.active
        } else {
            self.active & Mask::of(self.row(condition))
        }
    }

    fn block(&mut self, block: &Block) -> Outcome {
        if self.active.is_empty() {
            return Ok(());
        }
        for stmt in block {
            if !self.undefined.is_empty() {
                self.follow_undefined(stmt)?;
            }
            self.statement(stmt)?;
            if !matches!(stmt, Stmt::Let(_)) && self.active.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn statement(&mut self, stmt: &Stmt) -> Outcome {
        let program = self.program;
        match *stmt {
            // Pure operations are total, so inactive invocations may as well compute them too.
            Stmt::Let(value) => self.define(value, |this, out| {
                match (program[value].op, program[value].ty) {
                    (Op::MulAdd(a, b, c), Type::Fragment(_)) => {
                        super::subgroup::multiply_add(out, [a, b, c].map(|part| this.row(part)))
                    }
                    (op, ty) if eval::long::is_involved(program, op, ty) => {
                        for invocation in 0..this.size {
                            let operand = |operand| this.bits(operand, invocation);
                            this.put(out, invocation, eval::long::compute(program, op, operand));
                        }
                    }
                    (op, ty) => eval::compute(program, op, ty, out, |operand| this.row(operand)),
                }
            }),
            Stmt::Get { result, ref item } => self.define(result, |this, out| {
                this.get(item.variable, item.address.flat(), out)
            }),
            Stmt::Set { ref item, value } => self.set(item.variable, item.address.flat(), value),
            Stmt::Load {
                ref results,
                ref access,
            } => return self.load(results, access),
            Stmt::Store {
                ref access,
                ref values,
            } => return self.store(access, values),
            Stmt::Atomic {
                result,
                op,
                ref access,
                operand,
                expected,
            } => {
                return self.atomic(result, op, access, [operand, expected]);
            }
            Stmt::UniformLoad { result, memory, .. } => {
                self.races.barrier(Reach::Workgroup, self.active);
                let word = self.shared[memory.index()][0];
                self.row_mut(result).fill(word);
            }
            Stmt::Subgroup {
                result,
                op,
                value,
                lane,
            } => {
                self.note_undefined(result, op, [value, lane]);
                self.define(result, |this, out| this.exchange(op, value, lane, out))
            }
            Stmt::FragmentLoad { result, access } => {
                return self.define(result, |this, out| this.load_fragment(access, out));
            }
            Stmt::FragmentStore { access, value } => return self.store_fragment(access, value),
            Stmt::Barrier { reach, .. } => self.races.barrier(reach, self.active),
            Stmt::Check {
                ok,
                index,
                bound,
                site,
            } => {
                if let Some(culprit) = (self.active - self.those(ok)).invocations().next() {
                    return Err(Box::new(program.fault(
                        site,
                        self.row(index)[culprit],
                        self.row(bound)[culprit],
                    )));
                }
            }
            Stmt::Faulted { result } => self.row_mut(result).fill(0),
            Stmt::Streaming(_) => unreachable!("this target has no pipeline"),
            Stmt::Blockwise(_) | Stmt::Yield(_) => unreachable!("a verified program has no blocks"),
            Stmt::View(_) | Stmt::Assume(_) => {}
            Stmt::Print {
                ref pieces,
                ref values,
            } => self.print(pieces, values),
            Stmt::If {
                condition,
                ref then,
                ref otherwise,
            } => {
                let before = self.active;
                let chosen = self.those(condition);
                self.active = chosen;
                self.block(then)?;
                let after_then = std::mem::replace(&mut self.active, before - chosen);
                self.block(otherwise)?;
                self.active = self.active | after_then;
            }
            Stmt::Loop {
                label,
                count,
                ref body,
                ..
            } => return self.repeat(label, count, body),
            Stmt::Scope { label, ref body } => {
                self.block(body)?;
                self.land(label, BY_BREAK);
            }
            Stmt::Break(label) | Stmt::Continue(label) => {
                let way = if let Stmt::Break(_) = stmt {
                    BY_BREAK
                } else {
                    BY_CONTINUE
                };
                let waiting = &mut self.jumped[label.0 as usize][way];
                *waiting = *waiting | std::mem::take(&mut self.active);
            }
        }
        Ok(())
    }

    /// Wakes those who jumped to `label` in one way.
    fn land(&mut self, label: Label, way: usize) {
        self.active = self.active | std::mem::take(&mut self.jumped[label.0 as usize][way]);
    }

    fn repeat(&mut self, label: Label, count: Option<Count>, body: &Block) -> Outcome {
        let mut turn = 0u32;
        let mut finished = Mask::default();
        loop {
            if let Some(Count { counter, trips }) = count {
                let going_on = self.define(counter, |this, out| {
                    out.iter_mut()
                        .zip(this.row(trips))
                        .for_each(|(out, &trips)| *out = (turn < trips).into());
                    let going_on = Mask::of(out);
                    out.fill(turn);
                    going_on
                });
                finished = finished | (self.active - going_on);
                self.active = self.active & going_on;
            }
            if self.active.is_empty() {
                self.active = finished;
                self.land(label, BY_BREAK);
                return Ok(());
            }
            self.block(body)?;
            self.land(label, BY_CONTINUE);
            turn = turn.wrapping_add(1);
        }
    }

    /// The invocation that register `place` of a row belongs to.
    fn owner(&self, variable: Variable, place: usize) -> usize {
        match self.program[variable].ty {
            Type::Fragment(_) => {
                place / (FRAGMENT_SIZE * FRAGMENT_SIZE) as usize
                    * self.launch.subgroup_size as usize
            }
            _ if place >= self.size => place - self.size,
            _ => place,
        }
    }

    fn get(&self, variable: Variable, index: Value, out: &mut [u32]) {
        let stored = &self.variables[variable.index()];
        let len = self.program[variable].len();
        let length = out.len();
        if len == 1 {
            return out.copy_from_slice(stored);
        }
        for (place, out) in out.iter_mut().enumerate() {
            *out = stored[self.row(index)[self.owner(variable, place)].min(len - 1) as usize
                * length
                + place];
        }
    }

    fn set(&mut self, variable: Variable, index: Value, value: Value) {
        let mut stored = std::mem::take(&mut self.variables[variable.index()]);
        let row = self.row(value);
        let is_scalar = self.program[variable].len() == 1;
        if is_scalar && self.active == self.everyone {
            stored.copy_from_slice(row);
        } else {
            for (place, &bits) in row.iter().enumerate() {
                let owner = self.owner(variable, place);
                if self.active.has(owner) {
                    stored[if is_scalar {
                        0
                    } else {
                        self.row(index)[owner] as usize
                    } * row.len()
                        + place] = bits;
                }
            }
        }
        self.variables[variable.index()] = stored;
    }
}
