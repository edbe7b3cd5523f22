//! The operations that take or give 64 bits, one lane at a time.

use super::{narrowed, nearest_bf16};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Function, Op, Program, Type, UnaryOp, Value};

/// Whether `op`, of type `ty`, is one of them.
#[inline]
pub fn is_involved(program: &Program, op: Op, ty: Type) -> bool {
    ty.is_long() || matches!(op, Op::Unary(_, a) | Op::Binary(_, a, _) if program[a].ty.is_long())
}

/// Computes `op` from the registers that `bits` gives for its operands.
pub fn compute(program: &Program, op: Op, bits: impl Fn(Value) -> u64) -> u64 {
    let register = |value: Value| Type::register(program[value].ty.element());
    let float = |value| f64::from_bits(bits(value));
    match op {
        Op::Unary(op, a) => unary(op, register(a), bits(a)),
        Op::Binary(op, a, b) => binary(op, register(a), bits(a), bits(b)),
        Op::Math(function, a, b) => math(function, float(a), float(b.unwrap_or(a))).to_bits(),
        Op::Select(condition, a, b) => bits(if bits(condition) != 0 { a } else { b }),
        Op::MulAdd(a, b, c) => float(a).mul_add(float(b), float(c)).to_bits(),
        _ => unreachable!("{op:?} is not computed lane by lane"),
    }
}

/// The value of an integer's register.
fn integer(ty: Type, bits: u64) -> i128 {
    match ty {
        Type::I64 => bits.cast_signed().into(),
        Type::I32 => (bits as i32).into(),
        _ => bits.into(),
    }
}

fn cast(from: Type, to: ElementType, bits: u64) -> u64 {
    let float = match from {
        Type::F64 => f64::from_bits(bits),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => return from_integer(integer(from, bits), to),
    };
    match to {
        ElementType::F64 => float.to_bits(),
        ElementType::F32 => (float as f32).to_bits().into(),
        ElementType::F16 | ElementType::BF16 => {
            // A sticky bit stands for all that neither type keeps, so that only one step rounds.
            const LOST: u64 = (1 << 40) - 1;
            let bits = float.to_bits();
            let odd = f64::from_bits((bits | ((bits & LOST) + LOST)) & !LOST);
            narrowed(to, (odd as f32).to_bits()).into()
        }
        _ => {
            let [least, greatest] = to.limits();
            from_integer((float as i128).clamp(least, greatest), to)
        }
    }
}

fn from_integer(value: i128, to: ElementType) -> u64 {
    match to {
        ElementType::I64 | ElementType::U64 => value as u64,
        ElementType::F64 => (value as f64).to_bits(),
        ElementType::BF16 => nearest_bf16(value).to_bits().into(),
        ElementType::F32 | ElementType::F16 => narrowed(to, (value as f32).to_bits()).into(),
        _ => narrowed(to, value as u32).into(),
    }
}

pub fn unary(op: UnaryOp, ty: Type, bits: u64) -> u64 {
    use UnaryOp::*;
    let float = f64::from_bits(bits);
    match (op, ty) {
        (Cast(to) | FastCast(to), _) => cast(ty, to, bits),
        (Bitcast(_), _) => bits,
        (Neg, Type::F64) => (-float).to_bits(),
        (Neg, _) => bits.wrapping_neg(),
        (Not, _) => !bits,
        (Abs, Type::F64) => float.abs().to_bits(),
        (Abs, _) => integer(ty, bits).unsigned_abs() as u64,
        (IsNan, _) => float.is_nan().into(),
        _ => unreachable!("{op:?} takes 32 bits"),
    }
}

pub fn binary(op: BinaryOp, ty: Type, a: u64, b: u64) -> u64 {
    use BinaryOp::*;
    if ty == Type::F64 {
        return float_binary(op, f64::from_bits(a), f64::from_bits(b));
    }
    let x = integer(ty, a);
    let y = integer(ty, b);
    // Inactive lanes hold any bits at all, so neither divisors nor counts can be relied on.
    match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        Div => x.checked_div(y).unwrap_or(0) as u64,
        DivCeil => a.div_ceil(b.max(1)),
        Rem => x.checked_rem(y).unwrap_or(0) as u64,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << (b % 64),
        Shr => (x >> (b % 64)) as u64,
        Eq | FastEq => (x == y).into(),
        Lt | FastLt => (x < y).into(),
        Le | FastLe => (x <= y).into(),
        Min => x.min(y) as u64,
        Max => x.max(y) as u64,
        Pow => a.wrapping_pow(b as u32),
    }
}

fn float_binary(op: BinaryOp, x: f64, y: f64) -> u64 {
    use BinaryOp::*;
    f64::to_bits(match op {
        Add => x + y,
        Sub => x - y,
        Mul => x * y,
        Div => x / y,
        Rem => x % y,
        Min => x.min(y),
        Max => x.max(y),
        Eq | FastEq => return (x == y).into(),
        Lt | FastLt => return (x < y).into(),
        Le | FastLe => return (x <= y).into(),
        _ => unreachable!("{op:?} takes integers"),
    })
}

/// A unary function ignores `y`.
pub fn math(function: Function, x: f64, y: f64) -> f64 {
    use Function::*;
    match function {
        Floor => x.floor(),
        Ceil => x.ceil(),
        Round => x.round(),
        RoundTiesEven => x.round_ties_even(),
        Trunc => x.trunc(),
        Fract => x.fract(),
        Signum => x.signum(),
        Recip => x.recip(),
        Sqrt => x.sqrt(),
        Cbrt => x.cbrt(),
        Exp => x.exp(),
        Exp2 => x.exp2(),
        ExpM1 => x.exp_m1(),
        Ln => x.ln(),
        Ln1p => x.ln_1p(),
        Log2 => x.log2(),
        Log10 => x.log10(),
        Sin => x.sin(),
        Cos => x.cos(),
        Tan => x.tan(),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => x.atan(),
        Sinh => x.sinh(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Asinh => libm::asinh(x),
        Acosh if x < 1.0 => f64::NAN,
        Acosh => libm::acosh(x),
        Atanh => libm::atanh(x),
        Copysign => x.copysign(y),
        Hypot => x.hypot(y),
        Powf => x.powf(y),
        Atan2 => x.atan2(y),
        FastMin => x.min(y),
        FastMax => x.max(y),
        _ => unreachable!("`f64` has no {function:?}"),
    }
}
