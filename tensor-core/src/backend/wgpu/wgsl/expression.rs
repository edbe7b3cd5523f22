//! Pure operations. Where WGSL's own means something other than Rust's, the library has one.

use super::Writer;
use crate::element::ElementType;
use crate::ir::{BinaryOp, Builtin, Op, Type, UnaryOp, Value};

/// GPUs multiply by the reciprocal, which above this is subnormal and so flushed to zero.
const LARGEST_DIVISOR: f32 = 1.0 / f32::MIN_POSITIVE;

/// The attribute that asks for a built-in, and its name in the shader.
pub fn builtin(builtin: Builtin) -> (&'static str, &'static str) {
    match builtin {
        Builtin::LocalId => ("local_invocation_index", "local_id"),
        Builtin::WorkgroupId => ("workgroup_id", "workgroup_id"),
        Builtin::LaneId { .. } => ("subgroup_invocation_id", "lane_id"),
        Builtin::SubgroupId { .. } => ("subgroup_id", "subgroup_id"),
        Builtin::SubgroupSize => ("subgroup_size", "subgroup_size"),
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

impl Writer<'_> {
    pub(super) fn text(&self, value: Value) -> String {
        let info = &self.program[value];
        match info.op {
            Op::Const(bits) => self.literal(info.ty, bits),
            Op::Param(word) => format!("params.{}", self.param_names[word as usize]),
            Op::Builtin(which) => builtin(which).1.into(),
            _ => self.texts[&value].clone(),
        }
    }

    fn literal(&self, ty: Type, bits: u32) -> String {
        match (ty, f32::from_bits(bits)) {
            (Type::F32, value) if value.is_normal() || bits == 0 => format!("{value:?}f"),
            // A call keeps the shader compiler from evaluating what WGSL has no literal for.
            (Type::F32, _) => format!("rs_float({bits:#x}u)"),
            (Type::I32, _) if bits == 1 << 31 => "i32(-2147483648)".into(),
            (Type::I32, _) => format!("{}i", bits.cast_signed()),
            (Type::U32, _) => format!("{bits}u"),
            (Type::Bool, _) => (bits != 0).to_string(),
            (Type::Fragment(_), _) => format!("{}()", self.type_name(ty)),
        }
    }

    fn float_division(&self, a: Value, b: Value) -> String {
        let [dividend, divisor] =
            [a, b].map(|value| self.program.constant(value).map(f32::from_bits));
        let (a, b) = (self.text(a), self.text(b));
        match (dividend, divisor) {
            // Drivers take a division by a literal zero to be undefined.
            (_, Some(zero @ 0.0)) => binary(
                BinaryOp::Mul,
                Type::F32,
                &a,
                &self.literal(Type::F32, zero.recip().to_bits()),
            ),
            (_, Some(divisor)) if divisor.abs() <= LARGEST_DIVISOR => {
                binary(BinaryOp::Div, Type::F32, &a, &b)
            }
            (Some(-1.0..=1.0), _) => binary(BinaryOp::Div, Type::F32, &a, &b),
            _ => format!("rs_divide({a}, {b})"),
        }
    }

    pub(super) fn expression(&self, value: Value) -> String {
        let (program, text) = (self.program, |value| self.text(value));
        match program[value].op {
            Op::Unary(op, a) => unary(op, program[a].ty, &text(a)),
            Op::Binary(BinaryOp::Div, a, b) if program[a].ty == Type::F32 => {
                self.float_division(a, b)
            }
            Op::Binary(op, a, b) => binary(op, program[a].ty, &text(a), &text(b)),
            Op::Select(condition, a, b) => {
                format!(
                    "select({}, {}, {})",
                    text(b),
                    text(a),
                    comparison_safe(&text(condition))
                )
            }
            Op::MulAdd(a, b, c) => {
                let function = if program[value].ty == Type::F32 {
                    "fma"
                } else {
                    "coopMultiplyAdd"
                };
                format!("{function}({}, {}, {})", text(a), text(b), text(c))
            }
            Op::Pack(element, parts) => {
                let parts = parts[..element.per_word() as usize]
                    .iter()
                    .map(|&part| comparison_safe(&text(part)));
                let parts = parts.collect::<Vec<_>>().join(", ");
                match element {
                    ElementType::F16 => format!("pack2x16float(vec2<f32>({parts}))"),
                    ElementType::BF16 => format!("rs_pack_bf16({parts})"),
                    _ => format!(
                        "rs_pack_bytes(vec4<u32>(vec4<{}>({parts})))",
                        self.type_name(Type::of(element))
                    ),
                }
            }
            Op::Unpack(element, word, place) => match (element, text(word), place * 8) {
                (ElementType::F16, word, _) => format!("unpack2x16float({word})[{place}]"),
                (ElementType::BF16, word, 0) => {
                    format!("bitcast<f32>({} << 16u)", bracketed(&word))
                }
                (ElementType::BF16, word, _) => {
                    format!("bitcast<f32>({} & 0xffff0000u)", bracketed(&word))
                }
                (ElementType::I8, word, shift) => {
                    format!("extractBits(bitcast<i32>({word}), {shift}u, 8u)")
                }
                (ElementType::Bool, word, shift) => {
                    format!("extractBits({word}, {shift}u, 8u) != 0u")
                }
                (_, word, shift) => format!("extractBits({word}, {shift}u, 8u)"),
            },
            _ => text(value),
        }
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

fn unary(op: UnaryOp, ty: Type, a: &str) -> String {
    use UnaryOp::*;
    let function = match (op, ty) {
        (Neg, Type::U32) => return format!("0u - {}", bracketed(a)),
        (Neg, _) => return format!("-{}", bracketed(a)),
        (Not, Type::Bool) => return format!("!{}", bracketed(a)),
        (Not, _) => return format!("~{}", bracketed(a)),
        (Cast(Type::I32), Type::F32) => "rs_to_i32",
        (Cast(Type::U32), Type::F32) => "rs_to_u32",
        (Cast(Type::F32), _) => "f32",
        (Cast(Type::I32), _) => "i32",
        (Cast(_), _) => "u32",
        (Bitcast(Type::F32), _) => "bitcast<f32>",
        (Bitcast(Type::I32), _) => "bitcast<i32>",
        (Bitcast(_), _) => "bitcast<u32>",
        (Narrow(ElementType::F16), _) => "rs_round_to_f16",
        (Narrow(_), _) => "rs_round_to_bf16",
        (Abs, _) => "abs",
        (CountOnes, _) => "countOneBits",
        (LeadingZeros, _) => "countLeadingZeros",
        (TrailingZeros, _) => "countTrailingZeros",
        (ReverseBits, _) => "reverseBits",
        (IsNan, _) => "rs_is_nan",
        (Floor, _) => "floor",
        (Ceil, _) => "ceil",
        (Round, _) => "rs_round",
        (RoundTiesEven, _) => "round",
        (Trunc, _) => "trunc",
        (Sqrt, _) => "sqrt",
        (Rsqrt, _) => "inverseSqrt",
        (Cbrt, _) => "rs_cbrt",
        (Exp, _) => "exp",
        (Exp2, _) => "exp2",
        (ExpM1, _) => "rs_exp_m1",
        (Ln, _) => "rs_ln",
        (Ln1p, _) => "rs_ln_1p",
        (Log2, _) => "rs_log2",
        (Log10, _) => "rs_log10",
        (Sin, _) => "rs_sin",
        (Cos, _) => "rs_cos",
        (Tan, _) => "rs_tan",
        (Asin, _) => "rs_asin",
        (Acos, _) => "rs_acos",
        (Atan, _) => "rs_atan",
        (Sinh, _) => "rs_sinh",
        (Cosh, _) => "rs_cosh",
        (Tanh, _) => "rs_tanh",
        (FastSin, _) => "sin",
        (FastCos, _) => "cos",
        (FastLn, _) => "log",
    };
    format!("{function}({a})")
}

pub fn binary(op: BinaryOp, ty: Type, a: &str, b: &str) -> String {
    use BinaryOp::*;
    let call = |function: &str| format!("{function}({a}, {b})");
    let operator = match (op, ty) {
        (DivCeil, _) => return call("rs_div_ceil"),
        (Rem, Type::F32) => return call("rs_rem_f32"),
        (Rem, Type::I32) => return call("rs_rem_i32"),
        (Min, Type::F32) => return call("rs_min"),
        (Max, Type::F32) => return call("rs_max"),
        (Min | FastMin, _) => return call("min"),
        (Max | FastMax, _) => return call("max"),
        (Pow, Type::F32) => return call("rs_powf"),
        (Pow, Type::I32) => return format!("i32(rs_pow(u32({a}), {b}))"),
        (Pow, _) => return call("rs_pow"),
        (FastPow, _) => return call("pow"),
        (Atan2, _) => return call("rs_atan2"),
        (Hypot, _) => return call("rs_hypot"),
        // Drivers turn `!(a < b)` into `a >= b`, and `a == a` into `true`, unless told about NaN.
        (Eq, Type::F32) => return call("rs_eq"),
        (Lt, Type::F32) => return call("rs_lt"),
        (Le, Type::F32) => return call("rs_le"),
        (Xor, Type::Bool) => "!=",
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
        (Eq, _) => "==",
        (Lt, _) => "<",
        (Le, _) => "<=",
    };
    format!("{} {operator} {}", bracketed(a), bracketed(b))
}
