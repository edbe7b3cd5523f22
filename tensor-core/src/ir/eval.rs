//! What each pure operation means, as Rust computes it.
//!
//! Constant folding and the CPU device share these. Each works on a row of registers, so that the
//! dispatch is paid once for a whole workgroup.

use half::{bf16, f16};

use super::{BinaryOp, Op, Program, Type, UnaryOp, Value};
use crate::element::ElementType;

/// A Rust type that a register's bits can stand for.
trait Register: Copy {
    fn read(bits: u32) -> Self;
    fn bits(self) -> u32;
}

macro_rules! registers {
    ($($ty:ty: $read:expr, $bits:expr;)*) => {$(
        impl Register for $ty {
            #[inline(always)]
            fn read(bits: u32) -> Self {
                $read(bits)
            }
            #[inline(always)]
            fn bits(self) -> u32 {
                $bits(self)
            }
        }
    )*};
}
registers! {
    f32: f32::from_bits, f32::to_bits;
    i32: u32::cast_signed, i32::cast_unsigned;
    u32: u32::from, u32::from;
    bool: |bits| bits != 0, u32::from;
}

#[inline(always)]
fn map1<A: Register, R: Register>(out: &mut [u32], a: &[u32], function: impl Fn(A) -> R) {
    for (out, &a) in out.iter_mut().zip(a) {
        *out = function(A::read(a)).bits();
    }
}

#[inline(always)]
fn map2<A: Register, R: Register>(
    out: &mut [u32],
    a: &[u32],
    b: &[u32],
    function: impl Fn(A, A) -> R,
) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        *out = function(A::read(a), A::read(b)).bits();
    }
}

/// Computes `op` for every lane of `out`, from the rows that `row` gives for its operands.
pub fn compute<'a>(program: &Program, op: Op, out: &mut [u32], row: impl Fn(Value) -> &'a [u32]) {
    match op {
        Op::Const(bits) => out.fill(bits),
        Op::Unary(op, a) => unary(op, program[a].ty, out, row(a)),
        Op::Binary(op, a, b) => binary(op, program[a].ty, out, row(a), row(b)),
        Op::Select(a, b, c) => map3(
            out,
            [row(a), row(b), row(c)],
            |a, b, c| if a != 0 { b } else { c },
        ),
        // Unfused, as some GPUs are too: a software `fma` would be ten times slower.
        Op::MulAdd(a, b, c) => {
            map3(out, [row(a), row(b), row(c)], |a, b, c| {
                (f32::read(a) * f32::read(b) + f32::read(c)).bits()
            });
        }
        Op::Pack(element, parts) => {
            out.fill(0);
            for (place, part) in (0..element.per_word()).zip(parts) {
                for (out, &bits) in out.iter_mut().zip(row(part)) {
                    *out |= to_stored(element, bits) << (place * 32 / element.per_word());
                }
            }
        }
        Op::Unpack(element, word, place) => {
            map1(out, row(word), |word: u32| {
                from_stored(element, word >> (place * 32 / element.per_word()))
            });
        }
        Op::Param(_) | Op::Builtin(_) | Op::Produced => {
            unreachable!("{op:?} is not computed from operands")
        }
    }
}

#[inline(always)]
fn map3(out: &mut [u32], [a, b, c]: [&[u32]; 3], function: impl Fn(u32, u32, u32) -> u32) {
    for (((out, &a), &b), &c) in out.iter_mut().zip(a).zip(b).zip(c) {
        *out = function(a, b, c);
    }
}

/// A register's bits as the low bits of memory.
#[inline]
pub fn to_stored(element: ElementType, bits: u32) -> u32 {
    match element {
        ElementType::F32 | ElementType::I32 | ElementType::U32 => bits,
        ElementType::F16 => f16::from_f32(f32::read(bits)).to_bits().into(),
        ElementType::BF16 => bf16::from_f32(f32::read(bits)).to_bits().into(),
        ElementType::I8 | ElementType::U8 | ElementType::Bool => bits & 0xff,
    }
}

/// The low bits of memory as a register's bits.
#[inline]
pub fn from_stored(element: ElementType, bits: u32) -> u32 {
    match element {
        ElementType::F32 | ElementType::I32 | ElementType::U32 => bits,
        ElementType::F16 => f16::from_bits(bits as u16).to_f32().bits(),
        ElementType::BF16 => bits << 16,
        ElementType::I8 => i32::from(bits as i8).bits(),
        ElementType::U8 => bits & 0xff,
        ElementType::Bool => (bits & 0xff != 0).bits(),
    }
}

fn unary(op: UnaryOp, ty: Type, out: &mut [u32], a: &[u32]) {
    use UnaryOp::*;
    match (op, ty) {
        (Cast(Type::I32), Type::F32) => map1(out, a, |x: f32| x as i32),
        (Cast(Type::U32), Type::F32) => map1(out, a, |x: f32| x as u32),
        (Cast(Type::F32), Type::I32) => map1(out, a, |x: i32| x as f32),
        (Cast(Type::F32), Type::U32 | Type::Bool) => map1(out, a, |x: u32| x as f32),
        (Cast(_) | Bitcast(_), _) | (Abs, Type::U32) => out.copy_from_slice(a),
        (Narrow(element), _) => map1(out, a, |x: u32| from_stored(element, to_stored(element, x))),
        (Neg, Type::F32) => map1(out, a, |x: f32| -x),
        (Neg, _) => map1(out, a, u32::wrapping_neg),
        (Not, Type::Bool) => map1(out, a, |x: u32| x ^ 1),
        (Not, _) => map1(out, a, |x: u32| !x),
        (Abs, Type::F32) => map1(out, a, f32::abs),
        (Abs, _) => map1(out, a, i32::wrapping_abs),
        (CountOnes, _) => map1(out, a, u32::count_ones),
        (LeadingZeros, _) => map1(out, a, u32::leading_zeros),
        (TrailingZeros, _) => map1(out, a, u32::trailing_zeros),
        (ReverseBits, _) => map1(out, a, u32::reverse_bits),
        (IsNan, _) => map1(out, a, f32::is_nan),
        (Floor, _) => map1(out, a, f32::floor),
        (Ceil, _) => map1(out, a, f32::ceil),
        (Round, _) => map1(out, a, f32::round),
        (RoundTiesEven, _) => map1(out, a, f32::round_ties_even),
        (Trunc, _) => map1(out, a, f32::trunc),
        (Sqrt, _) => map1(out, a, f32::sqrt),
        (Rsqrt, _) => map1(out, a, |x: f32| x.sqrt().recip()),
        (Cbrt, _) => map1(out, a, f32::cbrt),
        (Exp, _) => map1(out, a, f32::exp),
        (Exp2, _) => map1(out, a, f32::exp2),
        (ExpM1, _) => map1(out, a, f32::exp_m1),
        (Ln | FastLn, _) => map1(out, a, f32::ln),
        (Ln1p, _) => map1(out, a, f32::ln_1p),
        (Log2, _) => map1(out, a, f32::log2),
        (Log10, _) => map1(out, a, f32::log10),
        (Sin | FastSin, _) => map1(out, a, f32::sin),
        (Cos | FastCos, _) => map1(out, a, f32::cos),
        (Tan, _) => map1(out, a, f32::tan),
        (Asin, _) => map1(out, a, f32::asin),
        (Acos, _) => map1(out, a, f32::acos),
        (Atan, _) => map1(out, a, f32::atan),
        (Sinh, _) => map1(out, a, f32::sinh),
        (Cosh, _) => map1(out, a, f32::cosh),
        (Tanh, _) => map1(out, a, f32::tanh),
    }
}

fn binary(op: BinaryOp, ty: Type, out: &mut [u32], a: &[u32], b: &[u32]) {
    use BinaryOp::*;
    use Type::{F32, I32};
    match (op, ty) {
        (Add, F32) => map2(out, a, b, |x: f32, y| x + y),
        (Add, _) => map2(out, a, b, u32::wrapping_add),
        (Sub, F32) => map2(out, a, b, |x: f32, y| x - y),
        (Sub, _) => map2(out, a, b, u32::wrapping_sub),
        (Mul, F32) => map2(out, a, b, |x: f32, y| x * y),
        (Mul, _) => map2(out, a, b, u32::wrapping_mul),
        // Inactive lanes hold any bits at all, so division can't rely on its guard.
        (Div, F32) => map2(out, a, b, |x: f32, y| x / y),
        (Div, I32) => map2(out, a, b, |x: i32, y| x.checked_div(y).unwrap_or(0)),
        (Div, _) => map2(out, a, b, |x: u32, y| x.checked_div(y).unwrap_or(0)),
        (DivCeil, _) => map2(out, a, b, |x: u32, y| x.div_ceil(y.max(1))),
        (Rem, F32) => map2(out, a, b, |x: f32, y| x % y),
        (Rem, I32) => map2(out, a, b, |x: i32, y| x.checked_rem(y).unwrap_or(0)),
        (Rem, _) => map2(out, a, b, |x: u32, y| x.checked_rem(y).unwrap_or(0)),
        (And, _) => map2(out, a, b, |x: u32, y| x & y),
        (Or, _) => map2(out, a, b, |x: u32, y| x | y),
        (Xor, _) => map2(out, a, b, |x: u32, y| x ^ y),
        (Shl, _) => map2(out, a, b, u32::wrapping_shl),
        (Shr, I32) => map2(out, a, b, |x: i32, y| x.wrapping_shr(y.bits())),
        (Shr, _) => map2(out, a, b, u32::wrapping_shr),
        (Eq, F32) => map2(out, a, b, |x: f32, y| x == y),
        (Eq, _) => map2(out, a, b, |x: u32, y| x == y),
        (Lt, F32) => map2(out, a, b, |x: f32, y| x < y),
        (Lt, I32) => map2(out, a, b, |x: i32, y| x < y),
        (Lt, _) => map2(out, a, b, |x: u32, y| x < y),
        (Le, F32) => map2(out, a, b, |x: f32, y| x <= y),
        (Le, I32) => map2(out, a, b, |x: i32, y| x <= y),
        (Le, _) => map2(out, a, b, |x: u32, y| x <= y),
        (Min | FastMin, F32) => map2(out, a, b, f32::min),
        (Min | FastMin, I32) => map2(out, a, b, i32::min),
        (Min | FastMin, _) => map2(out, a, b, u32::min),
        (Max | FastMax, F32) => map2(out, a, b, f32::max),
        (Max | FastMax, I32) => map2(out, a, b, i32::max),
        (Max | FastMax, _) => map2(out, a, b, u32::max),
        (Pow | FastPow, F32) => map2(out, a, b, f32::powf),
        (Pow | FastPow, _) => map2(out, a, b, u32::wrapping_pow),
        (Atan2, _) => map2(out, a, b, f32::atan2),
        (Hypot, _) => map2(out, a, b, f32::hypot),
    }
}

/// One binary operation on one pair of registers.
pub fn combine(op: BinaryOp, ty: Type, a: u32, b: u32) -> u32 {
    let mut out = [0];
    binary(op, ty, &mut out, &[a], &[b]);
    out[0]
}

/// Computes `op` from its operands' bits, or gives `None` if one of them is unknown.
pub fn scalar(program: &Program, op: Op, known: impl Fn(Value) -> Option<u32>) -> Option<u32> {
    let mut operands = smallvec::SmallVec::<[(Value, Option<u32>); 4]>::new();
    op.operands(|value| operands.push((value, known(value))));
    if operands.is_empty() || operands.iter().any(|(_, bits)| bits.is_none()) {
        return None;
    }
    let row = |value| {
        operands
            .iter()
            .find(|(operand, _)| *operand == value)
            .map_or(&[][..], |(_, bits)| bits.as_slice())
    };
    let mut out = [0];
    compute(program, op, &mut out, row);
    Some(out[0])
}

/// The value of an expression over constants and the launch's parameters.
pub fn on_host(program: &Program, value: Value, params: &[u32]) -> Option<u32> {
    match program[value].op {
        Op::Const(bits) => Some(bits),
        Op::Param(index) => Some(params[index as usize]),
        op => scalar(program, op, |operand| on_host(program, operand, params)),
    }
}
