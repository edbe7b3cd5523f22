//! Makes steps of a program.

mod blocks;
mod emitter;
mod memory;
mod operations;
mod variables;

use pulp::Arch;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::instructions::has_fma;
use super::registers::{self, Layout};
use super::routines::Fold;
use super::steps::{Action, Jump, Leaf, Operand, Plan, Spread, Step};
use super::vector::LANES;
use crate::ir::{BinaryOp, Builtin, Label, Op, Program, Stmt, SubgroupOp, Value, walk};
use blocks::Origins;
use emitter::{Emitter, Planes, Shape};
use variables::Variables;

/// With this many vectors to a step, choosing its routine is a small part of its time, and a dozen
/// values still fit the first cache.
const VECTORS_IN_BATCH: usize = 64;
/// More items in arrays than this would push a batch out of the cache.
const MOST_ITEMS: u64 = 256;

pub fn translate(program: &Program, arch: Arch) -> Plan {
    let invocations = (!program.is_blockwise).then_some(program.workgroup_size as usize);
    let width = invocations.unwrap_or(1).div_ceil(LANES);
    let batch = match invocations.is_some() && can_batch(program) {
        true => (VECTORS_IN_BATCH / width).max(1),
        false => 1,
    };
    let spread = Spread {
        rows: batch > 1,
        columns: invocations.is_some(),
    };
    let mut emitter = Emitter {
        steps: Vec::new(),
        registers: Vec::new(),
        leaves: FxHashMap::default(),
        shape: Shape {
            rows: batch,
            width,
            spread,
        },
        has_fma: has_fma(arch),
    };
    let mut translator = Translator::new(program, &mut emitter);
    translator.define_builtins();
    translator.statements(&program.body);
    let leaves = emitter.leaves.into_iter();
    let mut leaves = Vec::from_iter(leaves.map(|(leaf, operand)| (leaf, operand.register)));
    let mut steps = emitter.steps;
    let Layout { starts, room } = registers::allocate(&mut steps, &mut leaves, &emitter.registers);
    Plan {
        steps,
        leaves,
        starts,
        room,
        batch,
        invocations,
    }
}

/// Whether several workgroups may run in lockstep. In an open loop, one might wait for another.
fn can_batch(program: &Program) -> bool {
    let mut arrays = FxHashMap::default();
    walk(&program.body, &mut |stmt| {
        let item = stmt.item().filter(|item| program[item.variable].is_array());
        arrays.extend(item.map(|item| (item.variable, u64::from(program[item.variable].len()))));
    });
    program.memories.len() == program.tensor_count()
        && arrays.values().sum::<u64>() <= MOST_ITEMS
        && !program.any(|stmt| matches!(stmt, Stmt::Loop { count: None, .. }))
}

/// For a kernel, or for a definition that it uses.
struct Translator<'a> {
    program: &'a Program,
    emitter: &'a mut Emitter,
    values: FxHashMap<Value, Planes>,
    variables: Variables,
    origins: Origins,
    /// The open loops and scopes, after so many of the kernel's if this is a definition.
    labels: Vec<Label>,
    outer_labels: usize,
}

impl<'a> Translator<'a> {
    fn new(program: &'a Program, emitter: &'a mut Emitter) -> Self {
        Self {
            program,
            emitter,
            values: FxHashMap::default(),
            variables: Variables::of(program),
            origins: Origins::default(),
            labels: Vec::new(),
            outer_labels: 0,
        }
    }

    fn define_builtins(&mut self) {
        let emitter = &mut *self.emitter;
        let [row, column] = emitter.positions();
        for (value, info) in (0..).map(Value).zip(&self.program.values) {
            let Op::Builtin(builtin) = info.op else {
                continue;
            };
            let operand = match builtin {
                Builtin::LocalId => column,
                Builtin::WorkgroupId => {
                    let first = emitter.scalar(Leaf::Workgroup);
                    emitter.binary(BinaryOp::Add, first, row)
                }
                Builtin::LaneId { .. } => {
                    emitter.with_constant(BinaryOp::And, column, LANES as u32 - 1)
                }
                Builtin::SubgroupId { .. } => {
                    emitter.with_constant(BinaryOp::Shr, column, LANES.ilog2())
                }
                Builtin::SubgroupSize => emitter.constant(LANES as u32),
            };
            self.values.insert(value, smallvec![operand]);
        }
    }

    fn planes(&mut self, value: Value) -> Planes {
        if let Some(planes) = self.values.get(&value) {
            return planes.clone();
        }
        let info = &self.program[value];
        let bits = match info.op {
            Op::Param(word) => return smallvec![self.emitter.scalar(Leaf::Word(word))],
            Op::Const(bits) => bits.into(),
            Op::LongConst(bits) => bits,
            _ => unreachable!("a verified program defines its values"),
        };
        let shift = if info.ty.is_long() { 32 } else { 0 };
        let planes = 0..emitter::planes_of(info.ty);
        (planes.map(|plane| self.emitter.constant((bits >> (shift * plane)) as u32))).collect()
    }

    /// A value of 32 bits.
    fn word(&mut self, value: Value) -> Operand {
        self.planes(value)[0]
    }

    fn words<const N: usize>(&mut self, values: [Value; N]) -> [Operand; N] {
        values.map(|value| self.word(value))
    }

    fn define(&mut self, value: Value, planes: Planes) {
        self.values.insert(value, planes);
    }

    /// The steps that `build` appends, and what it gives.
    fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Vec<Step>, T) {
        let outer = std::mem::take(&mut self.emitter.steps);
        let result = build(self);
        (std::mem::replace(&mut self.emitter.steps, outer), result)
    }

    fn body(&mut self, block: &[Stmt]) -> Vec<Step> {
        self.nested(|this| this.statements(block)).0
    }

    fn labelled(&mut self, label: Label, block: &[Stmt]) -> [Vec<Step>; 2] {
        self.labels.push(label);
        let body = self.body(block);
        self.labels.pop();
        [body, Vec::new()]
    }

    fn jump(&mut self, jump: Jump, label: Label) {
        let inner = self.labels.iter().take_while(|&&open| open != label);
        let target = self.outer_labels + inner.count();
        self.emitter.push(Action::Jump(jump, target), &[], None);
    }

    fn statements(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Let(value) => {
                let planes = self.operation(value);
                self.define(value, planes);
            }
            Stmt::Get { result, ref item } => self.get(result, item),
            Stmt::Set { ref item, value } => self.set(item, value),
            Stmt::Load { .. }
            | Stmt::Store { .. }
            | Stmt::Atomic { .. }
            | Stmt::UniformLoad { .. }
            | Stmt::FragmentLoad { .. }
            | Stmt::FragmentStore { .. } => self.access(stmt),
            Stmt::Subgroup {
                result,
                op,
                value,
                lane,
            } => self.exchange(result, op, [value, lane]),
            Stmt::Blockwise(ref blockwise) => self.blockwise(blockwise),
            Stmt::Check {
                ok,
                index,
                bound,
                site,
            } => {
                let inputs = self.words([ok, index, bound]);
                self.emitter.push(Action::Check(site), &inputs, None);
            }
            // Nothing runs after a fault.
            Stmt::Faulted { result } => {
                let no = self.emitter.constant(0);
                self.define(result, smallvec![no]);
            }
            Stmt::If {
                condition,
                ref then,
                ref otherwise,
            } => {
                let inputs = [self.word(condition)];
                let bodies = [self.body(then), self.body(otherwise)];
                self.emitter.push_with(Action::If, &inputs, None, bodies);
            }
            Stmt::Loop {
                label,
                count,
                ref body,
                ..
            } => {
                let trips = count.map(|count| self.word(count.trips));
                let counter = count.map(|count| {
                    let counter = self.emitter.output(Spread::default(), 1);
                    self.define(count.counter, smallvec![counter.first]);
                    counter
                });
                let bodies = self.labelled(label, body);
                (self.emitter).push_with(Action::Loop, trips.as_slice(), counter, bodies);
            }
            Stmt::Scope { label, ref body } => {
                let bodies = self.labelled(label, body);
                self.emitter.push_with(Action::Scope, &[], None, bodies);
            }
            Stmt::Break(label) => self.jump(Jump::Break, label),
            Stmt::Continue(label) => self.jump(Jump::Continue, label),
            // A workgroup is in lockstep, so it has always reached a barrier as one.
            Stmt::Barrier { .. } => {}
            Stmt::View(_) | Stmt::Assume(_) | Stmt::Print { .. } | Stmt::Yield(_) => {}
            Stmt::Streaming(_) => unreachable!("this target has no pipeline"),
        }
    }

    fn exchange(&mut self, result: Value, op: SubgroupOp, operands: [Value; 2]) {
        let ty = self.program[operands[0]].ty;
        let [value, lane] = self.words(operands);
        let (action, other) = match op {
            SubgroupOp::Reduce(op) => {
                let fold = Fold { op, ty };
                (Action::Total(fold), self.emitter.constant(fold.identity()))
            }
            _ => (Action::Exchange(op, ty), lane),
        };
        let spread = self.emitter.shape.spread;
        let planes = self.emitter.produce(action, &[value, other], spread, 1);
        self.define(result, planes);
    }
}
