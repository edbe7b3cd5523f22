//! Pure operations. Where PTX has none that means what Rust's does, its definition is written out.

use super::Writer;
use super::code::{Class, Operand};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Function, Op, Type, UnaryOp, Value};
use crate::passes::maths::{self, Defined, Routine};

macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident $name:ident($($argument:ident)?) = $instruction:expr;)*) => {
        fn function_instruction(function: Function) -> Option<&'static str> {
            match function {
                $(Function::$variant => Some($instruction),)*
                _ => None,
            }
        }
    };
}
tensor_core_macros::with_functions!(functions, ptx);

/// How an instruction names the type of a register's contents.
pub fn suffix(ty: Type) -> &'static str {
    match ty {
        Type::F32 => "f32",
        Type::I32 => "s32",
        Type::F64 => "f64",
        Type::I64 => "s64",
        Type::U64 => "u64",
        Type::BOOL => "pred",
        _ => "u32",
    }
}

/// A sum or product with no rounding mode lets the driver fuse the two.
pub fn binary_instruction(op: BinaryOp, ty: Type) -> Option<String> {
    use BinaryOp::*;
    let bits = Class::of(ty).0.bits();
    let (name, suffix) = match (op, ty) {
        (Rem, Type::F32) | (DivCeil | Pow, _) => return None,
        (And, _) | (Min | Mul, Type::BOOL) => ("and", bits),
        (Or, _) | (Max, Type::BOOL) => ("or", bits),
        (Xor, _) => ("xor", bits),
        (Shl, _) => ("shl", bits),
        (Shr, _) => ("shr", suffix(ty)),
        (Add, _) => ("add", suffix(ty)),
        (Sub, _) => ("sub", suffix(ty)),
        (Mul, _) if ty.is_float() => ("mul", suffix(ty)),
        (Mul, _) => ("mul.lo", suffix(ty)),
        (Div, _) if ty.is_float() => ("div.rn", suffix(ty)),
        (Div, _) => ("div", suffix(ty)),
        (Rem, _) => ("rem", suffix(ty)),
        (Min, _) => ("min", suffix(ty)),
        (Max, _) => ("max", suffix(ty)),
        (Eq | FastEq, _) => ("setp.eq", suffix(ty)),
        (Lt | FastLt, _) => ("setp.lt", suffix(ty)),
        (Le | FastLe, _) => ("setp.le", suffix(ty)),
    };
    Some(format!("{name}.{suffix}"))
}

impl Writer<'_> {
    pub(super) fn expression(&mut self, value: Value) -> Operand {
        let program = self.program;
        let ty = program[value].ty;
        let op = program[value].op;
        if let Op::Pack(element, parts) = op {
            return self.pack(element, &parts);
        }
        if let Some(result) = self.rounded_already(value).or_else(|| self.masked_into(op)) {
            return result;
        }
        let class = Class::of(ty).0;
        let mut operands = Vec::new();
        op.operands(|operand| operands.push(self.operand(operand)));
        match op {
            Op::Unary(op, a) => self.unary(op, program[a].ty, operands[0]),
            Op::Binary(op, a, _) => self.binary(op, program[a].ty, operands[0], operands[1]),
            Op::Math(function, ..) => match function_instruction(function) {
                Some(instruction) => {
                    let instruction = instruction.replace("f32", suffix(ty));
                    self.code.compute(class, instruction, &operands)
                }
                None => self.defined(Defined::Function(function), &operands),
            },
            Op::Select(..) => self.select(ty, operands[0], operands[1], operands[2]),
            Op::MulAdd(..) if ty.is_fragment() => {
                self.add_product(operands[0], operands[1], operands[2])
            }
            Op::MulAdd(..) => {
                self.code
                    .compute(class, format_args!("fma.rn.{}", suffix(ty)), &operands)
            }
            Op::Unpack(element, _, place) => self.unpack(value, element, operands[0], place),
            _ => unreachable!("a verified program has no {op:?} in a statement"),
        }
    }

    /// `x & mask | bits` with two constants. The driver would make two instructions of it, since one
    /// has room for only one of them.
    fn masked_into(&mut self, op: Op) -> Option<Operand> {
        let program = self.program;
        let Op::Binary(BinaryOp::Or, masked, bits) = op else {
            return None;
        };
        let Op::Binary(BinaryOp::And, word, mask) = program[masked].op else {
            return None;
        };
        let (mask, bits) = (program.constant(mask)?, program.constant(bits)?);
        (program[word].ty == Type::U32).then(|| {
            let operands = [self.operand(word), mask.into(), bits.into(), 0xea.into()];
            self.code.word("lop3.b32", &operands)
        })
    }

    /// Writes out the definition of an operation that has no instruction.
    pub(super) fn defined(&mut self, operation: Defined, operands: &[Operand]) -> Operand {
        let Routine { program, result } =
            maths::definition(operation).expect("what PTX lacks has a definition");
        let mut writer = Writer::new(&program, self.dialect, self.code);
        writer.params = operands.to_vec();
        writer.declare_variables();
        writer.block(&program.body);
        writer.operand(result)
    }

    fn select(
        &mut self,
        ty: Type,
        condition: Operand,
        then: Operand,
        otherwise: Operand,
    ) -> Operand {
        let (class, count) = Class::of(ty);
        if class == Class::Predicate {
            let fails = self.code.predicate("not.pred", &[condition]);
            let then = self.code.predicate("and.pred", &[condition, then]);
            let otherwise = self.code.predicate("and.pred", &[fails, otherwise]);
            return self.code.predicate("or.pred", &[then, otherwise]);
        }
        let mut parts = (0..count).map(|part| {
            let operands = [then.part(part), otherwise.part(part), condition];
            self.code
                .compute(class, format_args!("selp.{}", class.bits()), &operands)
        });
        let first = parts.next().unwrap_or(then);
        parts.for_each(drop);
        first
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        ty: Type,
        mut a: Operand,
        mut b: Operand,
    ) -> Operand {
        let class = Class::of(op.result(ty)).0;
        let is_comparison = op.result(Type::U32) == Type::BOOL;
        let mut ty = ty;
        if ty == Type::BOOL && is_comparison {
            [a, b] = [a, b].map(|truth| self.cast(ty, ElementType::U32, truth));
            ty = Type::U32;
        }
        // The driver divides in earnest where a whole warp has the same number.
        let mut op = op;
        if let (Type::U32, Operand::Integer(divisor)) = (ty, b)
            && divisor.is_power_of_two()
        {
            (op, b) = match op {
                BinaryOp::Div => (BinaryOp::Shr, divisor.ilog2().into()),
                BinaryOp::Rem => (BinaryOp::And, (divisor - 1).into()),
                _ => (op, b),
            };
        }
        match binary_instruction(op, ty) {
            Some(instruction) => self.code.compute(class, instruction, &[a, b]),
            None => self.defined(Defined::Binary(op, ty), &[a, b]),
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, ty: Type, a: Operand) -> Operand {
        use UnaryOp::*;
        let bits = Class::of(ty).0.bits();
        let signed = match ty {
            Type::U32 => "s32",
            Type::U64 => "s64",
            _ => suffix(ty),
        };
        let (name, suffix) = match (op, ty) {
            (Cast(to) | FastCast(to), _) => return self.cast(ty, to, a),
            (Narrow(element), _) => return self.round(element, a),
            (TrailingZeros, _) => return self.trailing_zeros(a),
            (IsNan, _) => {
                return self
                    .code
                    .predicate(format_args!("setp.nan.{signed}"), &[a, a]);
            }
            (Bitcast(_), _) | (Abs, Type::U32 | Type::U64) => ("mov", bits),
            (Neg, _) => ("neg", signed),
            (Not, _) => ("not", bits),
            (Abs, _) => ("abs", signed),
            (CountOnes, _) => ("popc", bits),
            (LeadingZeros, _) => ("clz", bits),
            (ReverseBits, _) => ("brev", bits),
        };
        self.code
            .compute(Class::of(ty).0, format_args!("{name}.{suffix}"), &[a])
    }

    pub(super) fn trailing_zeros(&mut self, word: Operand) -> Operand {
        let reversed = self.code.word("brev.b32", &[word]);
        self.code.word("clz.b32", &[reversed])
    }

    /// From a float, `cvt` saturates and makes NaN zero, as Rust does.
    pub(super) fn cast(&mut self, from: Type, to: ElementType, a: Operand) -> Operand {
        let to = Type::Scalar(to);
        if from == Type::BOOL && to == Type::F32 {
            return self
                .code
                .word("selp.b32", &[1f32.to_bits().into(), 0.into(), a]);
        }
        if from == Type::BOOL && to != from {
            let number = self.code.word("selp.b32", &[1.into(), 0.into(), a]);
            return self.cast(Type::U32, to.element(), number);
        }
        let rounding = match (from.is_float(), to.is_float()) {
            (true, false) => ".rzi",
            (false, true) => ".rn",
            _ if from.is_long() == to.is_long() => return self.code.copy(a),
            _ if from == Type::F64 => ".rn",
            _ => "",
        };
        let instruction = format!("cvt{rounding}.{}.{}", suffix(to), suffix(from));
        self.code.compute(Class::of(to).0, instruction, &[a])
    }
}
