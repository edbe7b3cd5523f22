//! Range analysis: reads integer values as linear forms, and decides comparisons of them.
//!
//! A form is the value's exact mathematical value, so an operation that might wrap starts a new
//! atom. Forms are worked out on demand, under the facts that hold where they are needed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::linear::{Facts, Linear};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Builtin, Op, Program, Type, UnaryOp, Value};

/// How far back a form is traced, so that a long chain of arithmetic can't exhaust the stack.
const TRACE_DEPTH: u32 = 48;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Value(Value),
    /// `(value + bias) / divisor`, shared by divisions and remainders.
    Quotient {
        value: Value,
        divisor: i128,
        bias: i128,
    },
    /// A condition that is known to be true or false.
    Truth(Value, bool),
}

#[derive(Default)]
pub struct Ranges {
    facts: Facts,
    known: FxHashMap<Key, Linear>,
    log: Vec<Key>,
    depth: u32,
}

fn limits(ty: Type) -> (i128, i128) {
    match ty {
        Type::I32 => (i32::MIN.into(), i32::MAX.into()),
        _ => (0, u32::MAX.into()),
    }
}

fn is_integer(program: &Program, value: Value) -> bool {
    matches!(program[value].ty, Type::I32 | Type::U32)
}

impl Ranges {
    pub fn mark(&self) -> (usize, usize) {
        (self.facts.mark(), self.log.len())
    }

    pub fn rewind(&mut self, (facts, log): (usize, usize)) {
        self.facts.rewind(facts);
        self.log
            .drain(log..)
            .for_each(|key| drop(self.known.remove(&key)));
    }

    fn remember(&mut self, key: Key, form: Linear) -> Linear {
        if self.known.insert(key, form.clone()).is_none() {
            self.log.push(key);
        }
        form
    }

    /// `b - a`.
    fn gap(&mut self, program: &Program, a: Value, b: Value) -> Linear {
        let b = self.form(program, b);
        b.minus(&self.form(program, a))
    }

    pub fn assume_less(&mut self, program: &Program, a: Value, b: Value) {
        let gap = self.gap(program, a, b);
        self.facts.assume(gap.offset(-1));
    }

    pub fn assume_at_most(&mut self, program: &Program, value: Value, bound: u32) {
        let form = self.form(program, value);
        self.facts.assume(form.times(-1).offset(bound.into()));
    }

    pub fn is_at_most(&mut self, program: &Program, value: Value, bound: u32) -> bool {
        let form = self.form(program, value);
        self.facts.proves(&form.times(-1).offset(bound.into()))
    }

    pub fn is_ordered(&mut self, program: &Program, low: Value, high: Value) -> bool {
        let gap = self.gap(program, low, high);
        self.facts.proves(&gap)
    }

    /// Records that `condition` is `truth`.
    pub fn assume(&mut self, program: &Program, condition: Value, truth: bool) {
        use BinaryOp::*;
        // An unrolled loop can make a condition thousands deep, whose parts are shared many times over.
        let mut pending = vec![(condition, truth)];
        let mut seen = FxHashSet::default();
        while let Some((condition, truth)) = pending.pop() {
            if !seen.insert((condition, truth)) {
                continue;
            }
            self.remember(Key::Truth(condition, truth), Linear::default());
            match (program[condition].op, truth) {
                (Op::Unary(UnaryOp::Not, inner), _) => pending.push((inner, !truth)),
                (Op::Binary(And, a, b), true) | (Op::Binary(Or, a, b), false) => {
                    pending.extend([(b, truth), (a, truth)]);
                }
                (Op::Binary(op @ (Lt | Le | Eq), a, b), _) if is_integer(program, a) => {
                    let gap = self.gap(program, a, b);
                    self.assume_comparison(op, gap, truth);
                }
                _ => {}
            }
        }
    }

    /// Records that `a op b` is `truth`, where `gap` is `b - a`.
    fn assume_comparison(&mut self, op: BinaryOp, gap: Linear, truth: bool) {
        let reverse = gap.times(-1);
        match (op, truth) {
            (BinaryOp::Lt, true) => self.facts.assume(gap.offset(-1)),
            (BinaryOp::Le, true) => self.facts.assume(gap),
            (BinaryOp::Lt, false) => self.facts.assume(reverse),
            (BinaryOp::Le, false) => self.facts.assume(reverse.offset(-1)),
            (_, true) => [gap, reverse]
                .into_iter()
                .for_each(|fact| self.facts.assume(fact)),
            (_, false) => {
                if let Some(side) = [gap, reverse]
                    .into_iter()
                    .find(|side| self.facts.proves(side))
                {
                    self.facts.assume(side.offset(-1));
                }
            }
        }
    }

    /// The truth of `condition`, if that very value has been assumed.
    pub fn assumed(&self, condition: Value) -> Option<bool> {
        [true, false]
            .into_iter()
            .find(|&truth| self.known.contains_key(&Key::Truth(condition, truth)))
    }

    /// The truth of `condition`, if the facts settle it.
    pub fn decide(&mut self, program: &Program, condition: Value) -> Option<bool> {
        if let Some(truth) = self.assumed(condition) {
            return Some(truth);
        }
        match program[condition].op {
            Op::Binary(op @ (BinaryOp::Lt | BinaryOp::Le | BinaryOp::Eq), a, b)
                if is_integer(program, a) =>
            {
                let gap = self
                    .gap(program, a, b)
                    .offset(-i128::from(op == BinaryOp::Lt));
                let holds = |goal: &Linear| self.facts.proves(goal);
                let is_equality = op == BinaryOp::Eq;
                if holds(&gap) && (!is_equality || holds(&gap.times(-1))) {
                    Some(true)
                } else if holds(&gap.times(-1).offset(-1)) || is_equality && holds(&gap.offset(-1))
                {
                    Some(false)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    fn form(&mut self, program: &Program, value: Value) -> Linear {
        let ty = program[value].ty;
        if let Some(bits) = program.constant(value) {
            return Linear::constant(if ty == Type::I32 {
                bits.cast_signed().into()
            } else {
                bits.into()
            });
        }
        if let Some(form) = self.known.get(&Key::Value(value)) {
            return form.clone();
        }
        let (low, high) = limits(ty);
        self.depth += 1;
        let exact = if self.depth < TRACE_DEPTH {
            self.exact_form(program, value)
        } else {
            None
        };
        self.depth -= 1;
        let fits = |form: &Linear| {
            form.is_small()
                && self.facts.proves(&form.offset(-low))
                && self.facts.proves(&form.times(-1).offset(high))
        };
        let form = exact
            .filter(fits)
            .unwrap_or_else(|| self.facts.atom(low, high));
        self.remember(Key::Value(value), form)
    }

    /// What `value` would be if it could not wrap.
    fn exact_form(&mut self, program: &Program, value: Value) -> Option<Linear> {
        let mut below = |bound: u32| Some(self.facts.atom(0, i128::from(bound) - 1));
        match program[value].op {
            Op::Param(index) if program[value].ty == Type::U32 => Some(
                self.facts
                    .atom(0, program.params[index as usize].max.into()),
            ),
            Op::Builtin(Builtin::LocalId) => below(program.workgroup_size),
            Op::Builtin(
                Builtin::LaneId { below: bound } | Builtin::SubgroupId { below: bound },
            ) => below(bound),
            Op::Builtin(Builtin::SubgroupSize) => {
                Some(self.facts.atom(1, Builtin::LARGEST_SUBGROUP.into()))
            }
            Op::Unary(UnaryOp::Cast(_), a) if program[a].ty == Type::BOOL => below(2),
            Op::Unary(UnaryOp::Cast(_) | UnaryOp::Bitcast(_), a) if is_integer(program, a) => {
                Some(self.form(program, a))
            }
            Op::Unary(UnaryOp::Neg, a) => Some(self.form(program, a).times(-1)),
            Op::Unary(UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros, _) => {
                below(33)
            }
            Op::Unpack(ElementType::U8, ..) => below(256),
            Op::Select(_, a, b) => {
                let [a, b] = [a, b]
                    .map(|arm| self.form(program, arm))
                    .map(|form| self.facts.interval(&form));
                Some(self.facts.atom(a.0.min(b.0), a.1.max(b.1)))
            }
            Op::Binary(op, a, b) => self.binary_form(program, op, a, b),
            _ => None,
        }
    }

    /// The bounds of `form`, within those of its type.
    fn interval(&self, form: &Linear, ty: Type) -> (i128, i128) {
        let ((low, high), (least, greatest)) = (self.facts.interval(form), limits(ty));
        (low.clamp(least, greatest), high.clamp(least, greatest))
    }

    fn binary_form(
        &mut self,
        program: &Program,
        op: BinaryOp,
        left: Value,
        right: Value,
    ) -> Option<Linear> {
        use BinaryOp::*;
        let a = self.form(program, left);
        let b = self.form(program, right);
        let ((a_low, a_high), (b_low, b_high)) = (
            self.interval(&a, program[left].ty),
            self.interval(&b, program[right].ty),
        );
        let natural = a_low >= 0 && b_low >= 0;
        // A new atom in `low..=high` that exceeds none of `ceilings`.
        let capped = |facts: &mut Facts, low, high, ceilings: &[&Linear]| {
            let atom = facts.atom(low, high);
            ceilings
                .iter()
                .for_each(|ceiling| facts.assume(ceiling.minus(&atom)));
            atom
        };
        Some(match (op, b.as_constant()) {
            (Add, _) => a.plus(&b, 1),
            (Sub, _) => a.minus(&b),
            (Mul, Some(factor)) => a.times(factor),
            (Shl, Some(count @ 0..32)) => a.times(1 << count),
            (Mul, None) if natural => self.facts.atom(a_low * b_low, a_high * b_high),
            (Div, Some(divisor @ 1..)) if natural => self.quotient(left, &a, divisor, 0),
            (Shr, Some(count @ 0..32)) if natural => self.quotient(left, &a, 1 << count, 0),
            (DivCeil, Some(divisor @ 1..)) => self.quotient(left, &a, divisor, divisor - 1),
            (Rem, Some(divisor @ 1..)) if natural => {
                let exact = a.plus(&self.quotient(left, &a, divisor, 0), -divisor);
                let remainder = capped(&mut self.facts, 0, a_high.min(divisor - 1), &[&exact]);
                self.facts.assume(remainder.minus(&exact));
                remainder
            }
            (Div | DivCeil | Shr, _) if natural => capped(&mut self.facts, 0, a_high, &[&a]),
            (Rem, _) if natural => capped(&mut self.facts, 0, a_high, &[&a, &b.offset(-1)]),
            (And, _) if natural => capped(&mut self.facts, 0, a_high.min(b_high), &[&a, &b]),
            (And, _) if b_low >= 0 => capped(&mut self.facts, 0, b_high, &[&b]),
            (Or | Xor, _) if natural => self.facts.atom(
                0,
                ((a_high.max(b_high) + 1) as u128).next_power_of_two() as i128 - 1,
            ),
            (Min, _) => capped(
                &mut self.facts,
                a_low.min(b_low),
                a_high.min(b_high),
                &[&a, &b],
            ),
            (Max, _) => capped(
                &mut self.facts,
                -a_high.max(b_high),
                -a_low.max(b_low),
                &[&a.times(-1), &b.times(-1)],
            )
            .times(-1),
            _ => return None,
        })
    }

    /// `(dividend + bias) / divisor`, for a dividend that is not negative.
    fn quotient(&mut self, value: Value, dividend: &Linear, divisor: i128, bias: i128) -> Linear {
        let key = Key::Quotient {
            value,
            divisor,
            bias,
        };
        let dividend = dividend.offset(bias);
        if let Some(form) = self.known.get(&key) {
            return form.clone();
        }
        // Whole multiples of the divisor divide exactly; only the rest needs an atom.
        let mut whole = Linear::constant(dividend.constant.div_euclid(divisor));
        whole.terms.extend(
            dividend
                .terms
                .iter()
                .filter(|term| term.1 % divisor == 0)
                .map(|term| (term.0, term.1 / divisor)),
        );
        let rest = dividend.plus(&whole, -divisor);
        let (low, high) = self.facts.interval(&rest);
        let low = low.div_euclid(divisor);
        let high = high.div_euclid(divisor);
        let part = if low == high {
            Linear::constant(low)
        } else {
            self.facts.atom(low, high)
        };
        let remainder = rest.plus(&part, -divisor);
        self.facts.assume(remainder.times(-1).offset(divisor - 1));
        self.facts.assume(remainder);
        self.remember(key, whole.plus(&part, 1))
    }
}
