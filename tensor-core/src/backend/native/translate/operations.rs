//! The steps for pure operations.

use smallvec::{SmallVec, smallvec};

use super::Translator;
use super::emitter::{Planes, planes_of, spread_of};
use crate::backend::native::routines::{fragment_row, long_routine, words};
use crate::backend::native::steps::{Action, Operand};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Function, Op, Type, UnaryOp, Value, eval};
use crate::passes::maths::{self, Defined};

impl Translator<'_> {
    pub(super) fn operation(&mut self, value: Value) -> Planes {
        let program = self.program;
        let (op, ty) = (program[value].op, program[value].ty);
        if let Op::Binary(BinaryOp::Or, masked, bits) = op
            && let Op::Binary(BinaryOp::And, x, mask) = program[masked].op
            && ty == Type::U32
        {
            let inputs = self.words([x, mask, bits]);
            return smallvec![self.emitter.compute(words::AND_OR, &inputs)];
        }
        let mut operands = SmallVec::<[Planes; 3]>::new();
        op.operands(|operand| operands.push(self.planes(operand)));
        let firsts = SmallVec::<[Operand; 4]>::from_iter(operands.iter().map(|planes| planes[0]));
        let emitter = &mut *self.emitter;
        smallvec![match op {
            Op::Select(..) => {
                let pairs = operands[1].iter().zip(&operands[2]);
                let chosen =
                    pairs.map(|(&a, &b)| emitter.compute(words::SELECT, &[firsts[0], a, b]));
                return chosen.collect();
            }
            Op::MulAdd(..) if ty.is_fragment() => return self.fragment_product(&operands),
            _ if eval::long::is_involved(program, op, ty) => return self.long(op, ty, &operands),
            Op::MulAdd(..) => emitter.compute(words::mul_add(emitter.has_fma), &firsts),
            Op::Unary(op, a) => emitter.convert(words::unary(op, program[a].ty), firsts[0]),
            Op::Binary(op, a, b) => match (op, program[a].ty, program.constant(b)) {
                (BinaryOp::Div, Type::U32, Some(by)) if by.is_power_of_two() => {
                    emitter.with_constant(BinaryOp::Shr, firsts[0], by.ilog2())
                }
                (BinaryOp::Rem, Type::U32, Some(by)) if by.is_power_of_two() => {
                    emitter.with_constant(BinaryOp::And, firsts[0], by - 1)
                }
                (_, ty, _) => emitter.compute(words::binary(op, ty), &firsts),
            },
            Op::Math(function, ..) => match words::function(function, emitter.has_fma) {
                Ok(routine) => emitter.compute(routine, &firsts),
                Err(function) => self.inline(function, &firsts),
            },
            Op::Pack(element, _) => self.pack(element, &firsts),
            Op::Unpack(element, _, place) => {
                let bits = u32::BITS / element.per_word();
                let lowered = emitter.with_constant(BinaryOp::Shr, firsts[0], place * bits);
                let stored = emitter.with_constant(BinaryOp::And, lowered, u32::MAX >> (32 - bits));
                emitter.convert(words::decode(element), stored)
            }
            _ => unreachable!("a verified program has no lines"),
        }]
    }

    fn pack(&mut self, element: ElementType, parts: &[Operand]) -> Operand {
        let emitter = &mut *self.emitter;
        let bits = u32::BITS / element.per_word();
        let mut word = emitter.constant(0);
        for (place, &part) in (0..).zip(parts) {
            let stored = emitter.convert(words::encode(element), part);
            let alone = emitter.with_constant(BinaryOp::And, stored, u32::MAX >> (32 - bits));
            let raised = emitter.with_constant(BinaryOp::Shl, alone, place * bits);
            word = emitter.binary(BinaryOp::Or, word, raised);
        }
        word
    }

    fn fragment_product(&mut self, operands: &[Planes]) -> Planes {
        let rows = operands[0].iter().zip(&operands[2]).map(|(&a, &c)| {
            let inputs = [&[a, c], &operands[1][..]].concat();
            let action = Action::Compute(fragment_row);
            self.emitter.produce(action, &inputs, spread_of(&inputs), 1)[0]
        });
        rows.collect()
    }

    /// Appends the steps of a function's definition.
    fn inline(&mut self, function: Function, arguments: &[Operand]) -> Operand {
        let routine = maths::definition(Defined::Function(function))
            .expect("a function has a routine or a definition");
        let outer_labels = self.outer_labels + self.labels.len();
        let mut inner = Translator::new(&routine.program, self.emitter);
        inner.outer_labels = outer_labels;
        for (value, info) in (0..).map(Value).zip(&routine.program.values) {
            if let Op::Param(number) = info.op {
                inner.define(value, smallvec![arguments[number as usize]]);
            }
        }
        inner.statements(&routine.program.body);
        inner.word(routine.result)
    }

    /// An operation that takes or gives 64 bits.
    fn long(&mut self, op: Op, ty: Type, operands: &[Planes]) -> Planes {
        let mut first = None;
        op.operands(|operand| first = first.or(Some(self.program[operand].ty)));
        let from = first.unwrap_or(ty);
        let emitter = &mut *self.emitter;
        let [low, high] = emitter.halves(&operands[0]);
        match op {
            Op::Unary(UnaryOp::Bitcast(_), _) => return operands[0].clone(),
            Op::Unary(UnaryOp::Cast(_), _) if ty.is_integer() && !from.is_float() => {
                return match from {
                    _ if !ty.is_long() => smallvec![low],
                    Type::I32 => {
                        let sign = [low, emitter.constant(31)];
                        smallvec![
                            low,
                            emitter.compute(words::binary(BinaryOp::Shr, from), &sign)
                        ]
                    }
                    _ => smallvec![low, high],
                };
            }
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), ..) => {
                let pairs = operands[0].iter().zip(&operands[1]);
                return pairs.map(|(&a, &b)| emitter.binary(op, a, b)).collect();
            }
            _ => {}
        }
        let mut inputs = Vec::from_iter(operands.iter().flat_map(|planes| emitter.halves(planes)));
        if operands.len() == 1 {
            inputs.extend([low, high]);
        }
        let action = long_routine(op, from).map_or_else(Action::Evaluate, Action::Compute);
        emitter.produce(action, &inputs, spread_of(&inputs), planes_of(ty))
    }
}
