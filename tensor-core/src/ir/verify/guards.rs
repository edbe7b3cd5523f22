//! Checks that lowering has guarded all that could go out of range.
//!
//! It only looks for the very comparison in the guard, and shares nothing with the bounds prover.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Outcome, require};
use crate::ir::{
    Address, Axes, BinaryOp, FragmentAccess, Memory, Op, Program, Stmt, UnaryOp, Value, View, walk,
};

struct Guards<'a> {
    program: &'a Program,
    views: FxHashMap<Memory, &'a View>,
}

pub fn guards(program: &Program) -> Outcome {
    let mut guards = Guards {
        program,
        views: FxHashMap::default(),
    };
    let mut outcome = Ok(());
    walk(&program.body, &mut |stmt| {
        if outcome.is_ok() {
            outcome = guards.statement(stmt);
        }
    });
    outcome
}

impl<'a> Guards<'a> {
    fn statement(&mut self, stmt: &'a Stmt) -> Outcome {
        let program = self.program;
        let is_guarded = match *stmt {
            // Each role in a pipeline has a view of its own.
            Stmt::View(ref view) => {
                self.views.insert(view.memory, view).is_none() || program.streams.is_some()
            }
            Stmt::Let(value) => {
                return require(
                    self.is_total(value),
                    "a divisor or a shift count is guarded",
                    &program[value],
                );
            }
            Stmt::Get { ref item, .. } | Stmt::Set { ref item, .. } => {
                let variable = &program[item.variable];
                self.is_in_array(&item.address, item.guard, &variable.dims, variable.len())
            }
            Stmt::Load { ref access, .. }
            | Stmt::Store { ref access, .. }
            | Stmt::Atomic { ref access, .. } => {
                let memory = &program[access.memory];
                match (
                    memory.shared_len(),
                    &access.address,
                    self.views.get(&access.memory),
                ) {
                    (Some(len), Address::Axes(axes), _) => {
                        let items = memory
                            .dims
                            .iter()
                            .fold(axes.run.len, |len, dim| len.saturating_mul(*dim));
                        items == len
                            && self.is_in_array(&access.address, access.guard, &memory.dims, 0)
                    }
                    (Some(len), flat, _) => {
                        self.is_in_array(flat, access.guard, &[], len / stmt.width(program))
                    }
                    (None, Address::Axes(axes), Some(view)) => {
                        self.is_in_view(axes, access.guard, view)
                    }
                    _ => false,
                }
            }
            Stmt::FragmentLoad { access, .. } | Stmt::FragmentStore { access, .. } => {
                self.fragment_fits(access)
            }
            _ => true,
        };
        require(is_guarded, "an index is guarded", stmt)
    }

    /// The operations that have the given truth wherever `guard` holds.
    fn parts(&self, guard: Value) -> Vec<(Op, bool)> {
        let mut parts = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![(guard, true)];
        while let Some(part @ (condition, truth)) = pending.pop() {
            match (self.program[condition].op, truth) {
                _ if !seen.insert(part) => {}
                (Op::Unary(UnaryOp::Not, inner), _) => pending.push((inner, !truth)),
                (Op::Binary(BinaryOp::And, a, b), true)
                | (Op::Binary(BinaryOp::Or, a, b), false) => {
                    pending.extend([(a, truth), (b, truth)]);
                }
                other => parts.push(other),
            }
        }
        parts
    }

    /// Whether `guard` is false, or says that `index` is below something that `is_bound` accepts.
    fn says_below(&self, guard: Value, index: Value, is_bound: impl Fn(Value) -> bool) -> bool {
        self.parts(guard).into_iter().any(|part| match part {
            (Op::Binary(BinaryOp::Lt, low, high), true) => low == index && is_bound(high),
            (Op::Const(bits), truth) => (bits != 0) != truth,
            _ => false,
        })
    }

    fn is_below(&self, guard: Value, index: Value, len: u32) -> bool {
        let constant = |value| self.program.constant(value);
        constant(index).is_some_and(|index| index < len)
            || self.says_below(guard, index, |bound| {
                constant(bound).is_some_and(|bound| bound <= len)
            })
    }

    fn is_in_run(&self, axes: &Axes, guard: Value) -> bool {
        axes.lane
            .is_none_or(|lane| self.is_below(guard, lane, axes.run.len))
    }

    fn is_in_array(&self, address: &Address, guard: Value, dims: &[u32], len: u32) -> bool {
        match address {
            Address::Flat(index) => self.is_below(guard, *index, len),
            Address::Axes(axes) => {
                let mut indices = axes.indices.iter().zip(dims);
                axes.indices.len() == dims.len()
                    && indices.all(|(&index, &len)| self.is_below(guard, index, len))
                    && self.is_in_run(axes, guard)
            }
        }
    }

    fn is_in_view(&self, axes: &Axes, guard: Value, view: &View) -> bool {
        let program = self.program;
        let is_inside = |(number, &index): (usize, &Value)| {
            let extent = view.axes[number].extent;
            let step = axes.run.step(number);
            if let Some(extent) = program.constant(extent) {
                return self.is_below(guard, index, extent / step);
            }
            self.says_below(guard, index, |bound| match program[bound].op {
                Op::Binary(BinaryOp::Div, whole, by) if step > 1 => {
                    whole == extent && program.constant(by) == Some(step)
                }
                _ => step == 1 && bound == extent,
            })
        };
        axes.indices.len() == view.axes.len()
            && axes.indices.iter().enumerate().all(is_inside)
            && self.is_in_run(axes, guard)
    }

    /// An offset is a constant plus one that is zero unless it is below a constant.
    fn fragment_fits(&self, access: FragmentAccess) -> bool {
        let program = self.program;
        let (base, shift) = match program[access.offset].op {
            Op::Binary(BinaryOp::Add, base, shift) => (base, program.constant(shift)),
            _ => (access.offset, Some(0)),
        };
        let room = || {
            let side = program.fragment_size?;
            let span = access.stride.checked_mul(side - 1)?.checked_add(side)?;
            program[access.memory]
                .shared_len()?
                .checked_sub(span)?
                .checked_sub(shift?)
        };
        room().is_some_and(|room| match program[base].op {
            Op::Const(offset) => offset <= room,
            Op::Select(guard, offset, zero) => {
                program.constant(zero) == Some(0) && self.is_below(guard, offset, room + 1)
            }
            _ => false,
        })
    }

    fn is_total(&self, value: Value) -> bool {
        let program = self.program;
        let all = |value, test: &dyn Fn(u64) -> bool| {
            program
                .constant_lanes(value)
                .is_some_and(|lanes| lanes.iter().copied().all(test))
        };
        let Op::Binary(op, left, right) = program[value].op else {
            return true;
        };
        let ty = program[left].ty;
        match (op, program[right].op) {
            (BinaryOp::Shl | BinaryOp::Shr, count) => {
                let most = if let Op::Binary(BinaryOp::And, _, mask) = count {
                    mask
                } else {
                    right
                };
                all(most, &|count| count < u64::from(ty.element().bits()))
            }
            _ if !op.divides() || ty.is_float() => true,
            (_, Op::Select(ok, divisor, one)) => {
                let is_not_zero = |part| matches!(part, (Op::Binary(BinaryOp::Eq, a, zero), false) if a == divisor && program.constant(zero) == Some(0));
                program.constant(one) == Some(1)
                    && (program.constant_lanes(divisor).is_some()
                        || self.parts(ok).into_iter().any(is_not_zero))
            }
            (_, Op::Binary(BinaryOp::Max, _, least)) => {
                all(least, &|least| (1..1 << 31).contains(&least))
            }
            _ => all(right, &|divisor| divisor != 0),
        }
    }
}
