//! An expression that the host computes at each launch.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Op, Parts, Program, Value, ValueInfo, eval};

/// A value that follows from constants and the launch's words, cut out of its program.
#[derive(Clone, Debug)]
pub struct Formula {
    /// Its values are in the order of evaluation, and the last is the result.
    steps: Program,
}

impl Formula {
    /// `None` if `value` depends on anything that only a device knows.
    pub fn of(program: &Program, value: Value) -> Option<Self> {
        let mut places = FxHashMap::default();
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            let op = program[value].op;
            if matches!(op, Op::Builtin(_) | Op::Produced) {
                return None;
            }
            if places.insert(value, Value(0)).is_none() {
                op.operands(|operand| pending.push(operand));
            }
        }
        // Operands are made before their users.
        let mut needed = Vec::from_iter(places.keys().copied());
        needed.sort_unstable();
        let mut steps = Program::default();
        for (place, value) in (0..).zip(needed) {
            places.insert(value, Value(place));
            let mut info = program[value].clone();
            info.op.map_operands(|operand| *operand = places[operand]);
            steps.values.push(info);
        }
        Some(Self { steps })
    }

    /// Whether every device gets the host's result. With floats one need not.
    pub fn is_exact(&self) -> bool {
        !self.steps.values.iter().any(|info| info.ty.is_float())
    }

    pub fn holds(&self, words: &[u32]) -> bool {
        self.value(words) == 1
    }

    /// The bits of a scalar.
    pub fn value(&self, words: &[u32]) -> u64 {
        let mut results = SmallVec::<[Parts<u64>; 8]>::new();
        for (value, &ValueInfo { op, ty, .. }) in (0..).map(Value).zip(&self.steps.values) {
            let result = match op {
                Op::Param(word) => Some(Parts::from_iter([words[word as usize].into()])),
                Op::Const(_) | Op::LongConst(_) | Op::ConstLine(_) => {
                    self.steps.constant_lanes(value)
                }
                _ => eval::lanes(&self.steps, op, ty, |operand| {
                    Some(results[operand.index()])
                }),
            };
            results.push(result.unwrap_or_default());
        }
        let result = results.last().and_then(|lanes| lanes.first());
        result.copied().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::ElementType;
    use crate::ir::testing::{kernel, param};
    use crate::ir::{BinaryOp, Builtin, Type};

    #[test]
    fn a_relation_of_integers_is_exact_and_one_through_a_float_is_not() {
        let mut ir = kernel();
        let n = param(&mut ir, "n", Type::U32);
        let small = ir.with_constant(BinaryOp::Lt, n, 5);
        let formula = Formula::of(&ir.program, small).unwrap();
        assert!(formula.is_exact() && formula.holds(&[4]) && !formula.holds(&[5]));

        let float = ir.cast(n, ElementType::F32);
        let back = ir.cast(float, ElementType::U32);
        let small = ir.with_constant(BinaryOp::Lt, back, 5);
        assert!(!Formula::of(&ir.program, small).unwrap().is_exact());

        let id = ir.builtin(Builtin::LocalId);
        let mine = ir.binary(BinaryOp::Lt, id, n);
        assert!(Formula::of(&ir.program, mine).is_none());
    }
}
