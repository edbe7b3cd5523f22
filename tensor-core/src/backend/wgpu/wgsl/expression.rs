//! Pure operations. Where WGSL has none that means what Rust's does, its definition is called.

use super::Writer;
use super::module::builtin_name;
use crate::element::ElementType;
use crate::ir::{BinaryOp, Function, Op, Type, UnaryOp, Value};
use crate::passes::maths::Defined;

macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident $name:ident($($argument:ident)?) = $spelling:expr;)*) => {
        fn function_spelling(function: Function) -> Option<&'static str> {
            match function {
                $(Function::$variant => Some($spelling),)*
                _ => None,
            }
        }
    };
}
tensor_core_macros::with_functions!(functions, wgsl);

fn unary_spelling(op: UnaryOp, ty: Type) -> Option<&'static str> {
    use UnaryOp::*;
    Some(match (op, ty) {
        (Cast(ElementType::I32 | ElementType::U32), Type::F32) | (Narrow(_) | IsNan, _) => {
            return None;
        }
        (Cast(to) | FastCast(to), _) => to.name(),
        (Bitcast(ElementType::F32), _) => "bitcast<f32>",
        (Bitcast(ElementType::I32), _) => "bitcast<i32>",
        (Bitcast(ElementType::F64), _) => "bitcast<f64>",
        (Bitcast(ElementType::I64), _) => "bitcast<i64>",
        (Bitcast(ElementType::U64), _) => "bitcast<u64>",
        (Bitcast(_), _) => "bitcast<u32>",
        (Neg, Type::U32) => "0u - ",
        (Neg, Type::U64) => "0lu - ",
        (Neg, _) => "-",
        (Not, Type::BOOL) => "!",
        (Not, _) => "~",
        (Abs, _) => "abs",
        (CountOnes, _) => "countOneBits",
        (LeadingZeros, _) => "countLeadingZeros",
        (TrailingZeros, _) => "countTrailingZeros",
        (ReverseBits, _) => "reverseBits",
    })
}

fn binary_spelling(op: BinaryOp, ty: Type) -> Option<&'static str> {
    use BinaryOp::*;
    Some(match (op, ty) {
        (Div | Rem | Eq | Lt | Le | Min | Max, Type::F32)
        | (Min | Max, Type::F64)
        | (Rem, Type::I32)
        | (DivCeil | Pow, _) => return None,
        (Min, _) => "min",
        (Max, _) => "max",
        (Xor, Type::BOOL) => "!=",
        (Add, _) => "+",
        (Sub, _) => "-",
        (Mul, _) => "*",
        (Div, _) => "/",
        (Rem, _) => "%",
        (And, _) => "&",
        (Or, _) => "|",
        (Xor, _) => "^",
        (Shl, _) => "<<",
        (Shr, _) => ">>",
        (Eq | FastEq, _) => "==",
        (Lt | FastLt, _) => "<",
        (Le | FastLe, _) => "<=",
    })
}

/// The function or operator that means `operation`.
fn spelling(operation: Defined) -> Option<&'static str> {
    match operation {
        Defined::Function(function) => function_spelling(function),
        Defined::Unary(op, ty) => unary_spelling(op, ty),
        Defined::Binary(op, ty) => binary_spelling(op, ty),
        Defined::Pack(_) => None,
    }
}

/// `text` as an operand. Browsers refuse some unbracketed mixes of operators, so none are written.
pub fn bracketed(text: &str) -> String {
    let mut depth = 0;
    let has_operator = text.chars().any(|character| {
        depth +=
            i32::from(matches!(character, '(' | '[')) - i32::from(matches!(character, ')' | ']'));
        depth == 0 && character == ' '
    });
    if has_operator || text.starts_with(['-', '!', '~']) {
        format!("({text})")
    } else {
        text.to_owned()
    }
}

/// Among arguments, `a < b, c > d` would read as a template list.
pub fn comparison_safe(text: &str) -> String {
    if text.contains(" < ") {
        bracketed(text)
    } else {
        text.to_owned()
    }
}

fn call(function: &str, arguments: &[String]) -> String {
    let arguments = Vec::from_iter(arguments.iter().map(|argument| comparison_safe(argument)));
    format!("{function}({})", arguments.join(", "))
}

impl Writer<'_> {
    pub(super) fn text(&self, value: Value) -> String {
        let info = &self.program[value];
        match info.op {
            Op::Const(bits) => self.literal(info.ty, bits.into()),
            Op::LongConst(bits) => self.literal(info.ty, bits),
            Op::Param(word) => self.params[word as usize].clone(),
            Op::Builtin(builtin) => builtin_name(builtin).into(),
            _ => self.texts[&value].clone(),
        }
    }

    pub(super) fn literal(&self, ty: Type, bits: u64) -> String {
        match (ty, f64::from_bits(bits)) {
            (Type::F64, value) if value.is_normal() || bits == 0 => format!("{value:?}lf"),
            (Type::F64, _) => {
                let zero = self.routines.opaque("0u");
                format!("bitcast<f64>(u64({zero}) | {bits:#x}lu)")
            }
            (Type::I64, _) if bits == 1 << 63 => format!("({}li - 1li)", -i64::MAX),
            (Type::I64, _) => format!("{}li", bits.cast_signed()),
            (Type::U64, _) if bits >= 1 << 20 => format!("{bits:#x}lu"),
            (Type::U64, _) => format!("{bits}lu"),
            _ => self.word_literal(ty, bits as u32),
        }
    }

    fn word_literal(&self, ty: Type, bits: u32) -> String {
        match (ty, f32::from_bits(bits)) {
            // Its shortest decimal lies above it, which a browser takes for an overflow.
            (Type::F32, value) if value.abs() == f32::MAX => format!("{:?}f", f64::from(value)),
            (Type::F32, value) if value.is_normal() || bits == 0 => format!("{value:?}f"),
            // WGSL has no literal for these.
            (Type::F32, _) => format!(
                "bitcast<f32>({})",
                self.routines.opaque(&format!("{bits:#x}u"))
            ),
            (Type::I32, _) if bits == 1 << 31 => "i32(-2147483648)".into(),
            (Type::I32, _) => format!("{}i", bits.cast_signed()),
            (Type::U32, _) if bits >= 1 << 20 => format!("{bits:#x}u"),
            (Type::U32, _) => format!("{bits}u"),
            (Type::BOOL, _) => (bits != 0).to_string(),
            _ => format!("{}()", self.type_name(ty)),
        }
    }

    pub(super) fn apply(&self, operation: Defined, operands: &[String]) -> String {
        let mended = self.routines.mended(operation);
        match (mended.or_else(|| spelling(operation)), operands) {
            (Some(name), _) if name.starts_with(char::is_alphabetic) => call(name, operands),
            (Some(operator), [a, b]) => format!("{} {operator} {}", bracketed(a), bracketed(b)),
            (Some(operator), _) => format!("{operator}{}", bracketed(&operands[0])),
            (None, _) => call(&self.routines.name(operation).unwrap_or_default(), operands),
        }
    }

    pub(super) fn expression(&self, value: Value) -> String {
        let program = self.program;
        let op = program[value].op;
        let mut operands = Vec::new();
        op.operands(|operand| operands.push(self.text(operand)));
        match op {
            Op::Unary(op, a) => self.apply(Defined::Unary(op, program[a].ty), &operands),
            Op::Binary(op, a, _) => self.apply(Defined::Binary(op, program[a].ty), &operands),
            Op::Math(Function::Sqrt, a, _) if program[a].ty == Type::F64 => call("sqrt", &operands),
            Op::Math(function, ..) => self.apply(Defined::Function(function), &operands),
            Op::Select(..) => {
                operands.reverse();
                call("select", &operands)
            }
            Op::MulAdd(..) if program[value].ty.is_fragment() => call("coopMultiplyAdd", &operands),
            Op::MulAdd(..) => call("fma", &operands),
            Op::Pack(ElementType::F16, _) => {
                match self.routines.mended(Defined::Pack(ElementType::F16)) {
                    Some(name) => call(name, &operands),
                    None => format!("pack2x16float({})", call("vec2<f32>", &operands)),
                }
            }
            Op::Pack(ElementType::BF16, _) => {
                self.apply(Defined::Pack(ElementType::BF16), &operands)
            }
            Op::Pack(element, _) => {
                let mask = (1 << element.bits()) - 1;
                let parts = (0..)
                    .step_by(element.bits() as usize)
                    .zip(&operands)
                    .map(|(shift, part)| format!("((u32({part}) & {mask}u) << {shift}u)"));
                Vec::from_iter(parts).join(" | ")
            }
            Op::Unpack(element, _, place) => unpack(element, &operands[0], place),
            _ => self.text(value),
        }
    }
}

fn unpack(element: ElementType, word: &str, place: u32) -> String {
    let bits = element.bits();
    match (element, place * bits) {
        (ElementType::F16, _) => format!("unpack2x16float({word})[{place}]"),
        (ElementType::BF16, 0) => format!("bitcast<f32>({} << 16u)", bracketed(word)),
        (ElementType::BF16, _) => format!("bitcast<f32>({} & 0xffff0000u)", bracketed(word)),
        (ElementType::I8 | ElementType::I16, shift) => {
            format!("extractBits(bitcast<i32>({word}), {shift}u, {bits}u)")
        }
        (ElementType::Bool, shift) => format!("extractBits({word}, {shift}u, 8u) != 0u"),
        (_, shift) => format!("extractBits({word}, {shift}u, {bits}u)"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::maths::definition;

    #[test]
    fn whatever_has_no_spelling_has_a_definition() {
        use BinaryOp::{Div, DivCeil, Eq, Le, Lt, Max, Min, Pow, Rem};
        use ElementType::{BF16, F16, I32, U32};
        use UnaryOp::{Cast, IsNan, Narrow};
        let mut operations = Vec::from_iter(Function::ALL.iter().copied().map(Defined::Function));
        operations.extend(
            [Cast(I32), Cast(U32), Narrow(F16), Narrow(BF16), IsNan]
                .map(|op| Defined::Unary(op, Type::F32)),
        );
        for ty in [Type::F32, Type::I32, Type::U32] {
            operations.extend(
                [Div, DivCeil, Eq, Le, Lt, Max, Min, Pow, Rem].map(|op| Defined::Binary(op, ty)),
            );
        }
        for operation in operations
            .into_iter()
            .filter(|&operation| spelling(operation).is_none())
        {
            let routine = definition(operation).unwrap_or_else(|| panic!("{operation:?}"));
            crate::passes::verified(routine.program).unwrap();
        }
    }
}
