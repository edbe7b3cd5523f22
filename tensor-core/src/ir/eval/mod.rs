//! What each pure operation means, as Rust computes it.
//!
//! Constant folding and the CPU device share these. Each works on a row of registers, so that the
//! dispatch is paid once for a whole line or a whole workgroup.

pub mod long;

use half::{bf16, f16};

use super::{BinaryOp, Op, Parts, Program, Type, UnaryOp, Value};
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

/// Computes `op`, of type `ty`, for all of `out`, from the rows that `row` gives for its operands.
pub fn compute<'a>(
    program: &Program,
    op: Op,
    ty: Type,
    out: &mut [u32],
    row: impl Fn(Value) -> &'a [u32],
) {
    let register = |value: Value| Type::register(program[value].ty.element());
    match op {
        Op::Const(bits) => out.fill(bits),
        Op::Unary(op, a) => unary(op, register(a), out, row(a)),
        Op::Binary(op, a, b) => binary(op, register(a), out, row(a), row(b)),
        Op::Math(function, a, b) => function.apply(out, row(a), row(b.unwrap_or(a))),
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
            for (place, &part) in (0..).zip(parts.iter()) {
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
        _ => unreachable!("{op:?} is not computed lane by lane"),
    }
    if ty.is_narrow() {
        out.iter_mut()
            .for_each(|bits| *bits = narrowed(ty.element(), *bits));
    }
}

/// A register, rounded or wrapped to what `element` can hold.
fn narrowed(element: ElementType, bits: u32) -> u32 {
    from_stored(element, to_stored(element, bits))
}

/// The nearest `bf16`, as an `f32`. Converting to `f32` first would round twice.
fn nearest_bf16(integer: i128) -> f32 {
    let size = integer.unsigned_abs();
    let spare = (u128::BITS - size.leading_zeros()).saturating_sub(f32::MANTISSA_DIGITS);
    let is_inexact = size.trailing_zeros() < spare;
    let odd = ((size >> spare) | u128::from(is_inexact)) << spare;
    bf16::from_f32((odd as f32).copysign(integer as f32)).to_f32()
}

#[inline(always)]
fn map3(out: &mut [u32], [a, b, c]: [&[u32]; 3], function: impl Fn(u32, u32, u32) -> u32) {
    for (((out, &a), &b), &c) in out.iter_mut().zip(a).zip(b).zip(c) {
        *out = function(a, b, c);
    }
}

/// A 32-bit register's bits as the low bits of memory.
#[inline]
pub fn to_stored(element: ElementType, bits: u32) -> u32 {
    match element {
        ElementType::F16 => f16::from_f32(f32::read(bits)).to_bits().into(),
        ElementType::BF16 => bf16::from_f32(f32::read(bits)).to_bits().into(),
        ElementType::I8 | ElementType::U8 | ElementType::Bool => bits & 0xff,
        ElementType::I16 | ElementType::U16 => bits & 0xffff,
        _ => bits,
    }
}

/// The low bits of memory as a 32-bit register's bits.
#[inline]
pub fn from_stored(element: ElementType, bits: u32) -> u32 {
    match element {
        ElementType::F16 => f16::from_bits(bits as u16).to_f32().bits(),
        ElementType::BF16 => bits << 16,
        ElementType::I8 => i32::from(bits as i8).bits(),
        ElementType::U8 => bits & 0xff,
        ElementType::I16 => i32::from(bits as i16).bits(),
        ElementType::U16 => bits & 0xffff,
        ElementType::Bool => (bits & 0xff != 0).bits(),
        _ => bits,
    }
}

fn cast(from: Type, to: ElementType, out: &mut [u32], a: &[u32]) {
    match (from, to) {
        (Type::F32, ElementType::I32) => map1(out, a, |x: f32| x as i32),
        (Type::F32, ElementType::U32) => map1(out, a, |x: f32| x as u32),
        (Type::F32, ElementType::I8) => map1(out, a, |x: f32| i32::from(x as i8)),
        (Type::F32, ElementType::U8) => map1(out, a, |x: f32| u32::from(x as u8)),
        (Type::F32, ElementType::I16) => map1(out, a, |x: f32| i32::from(x as i16)),
        (Type::F32, ElementType::U16) => map1(out, a, |x: f32| u32::from(x as u16)),
        (Type::I32, ElementType::BF16) => map1(out, a, |x: i32| nearest_bf16(x.into())),
        (Type::U32, ElementType::BF16) => map1(out, a, |x: u32| nearest_bf16(x.into())),
        (Type::I32, _) if to.is_float() => map1(out, a, |x: i32| x as f32),
        (Type::U32 | Type::BOOL, _) if to.is_float() => map1(out, a, |x: u32| x as f32),
        _ => out.copy_from_slice(a),
    }
}

fn unary(op: UnaryOp, ty: Type, out: &mut [u32], a: &[u32]) {
    use UnaryOp::*;
    match (op, ty) {
        (Cast(to) | FastCast(to), _) => cast(ty, to, out, a),
        (Bitcast(_), _) | (Abs, Type::U32) => out.copy_from_slice(a),
        (Narrow(element), _) => map1(out, a, |x: u32| narrowed(element, x)),
        (Neg, Type::F32) => map1(out, a, |x: f32| -x),
        (Neg, _) => map1(out, a, u32::wrapping_neg),
        (Not, Type::BOOL) => map1(out, a, |x: u32| x ^ 1),
        (Not, _) => map1(out, a, |x: u32| !x),
        (Abs, Type::F32) => map1(out, a, f32::abs),
        (Abs, _) => map1(out, a, i32::wrapping_abs),
        (CountOnes, _) => map1(out, a, u32::count_ones),
        (LeadingZeros, _) => map1(out, a, u32::leading_zeros),
        (TrailingZeros, _) => map1(out, a, u32::trailing_zeros),
        (ReverseBits, _) => map1(out, a, u32::reverse_bits),
        (IsNan, _) => map1(out, a, f32::is_nan),
    }
}

fn binary(op: BinaryOp, ty: Type, out: &mut [u32], a: &[u32], b: &[u32]) {
    use BinaryOp::*;
    const F32: Type = Type::F32;
    const I32: Type = Type::I32;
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
        (Eq | FastEq, F32) => map2(out, a, b, |x: f32, y| x == y),
        (Eq | FastEq, _) => map2(out, a, b, |x: u32, y| x == y),
        (Lt | FastLt, F32) => map2(out, a, b, |x: f32, y| x < y),
        (Lt | FastLt, I32) => map2(out, a, b, |x: i32, y| x < y),
        (Lt | FastLt, _) => map2(out, a, b, |x: u32, y| x < y),
        (Le | FastLe, F32) => map2(out, a, b, |x: f32, y| x <= y),
        (Le | FastLe, I32) => map2(out, a, b, |x: i32, y| x <= y),
        (Le | FastLe, _) => map2(out, a, b, |x: u32, y| x <= y),
        (Min, F32) => map2(out, a, b, f32::min),
        (Min, I32) => map2(out, a, b, i32::min),
        (Min, _) => map2(out, a, b, u32::min),
        (Max, F32) => map2(out, a, b, f32::max),
        (Max, I32) => map2(out, a, b, i32::max),
        (Max, _) => map2(out, a, b, u32::max),
        (Pow, _) => map2(out, a, b, u32::wrapping_pow),
    }
}

/// One binary operation on one pair of 32-bit registers.
pub fn combine(op: BinaryOp, ty: Type, a: u32, b: u32) -> u32 {
    let mut out = [0];
    binary(op, ty, &mut out, &[a], &[b]);
    out[0]
}

/// The same, on registers of any width.
pub fn combine_any(op: BinaryOp, ty: Type, a: u64, b: u64) -> u64 {
    if ty.is_long() {
        long::binary(op, ty, a, b)
    } else {
        narrowed(ty.element(), combine(op, ty.widened(), a as u32, b as u32)).into()
    }
}

/// Computes each lane of `op` from its operands' lanes, or gives `None` if one is unknown.
pub fn lanes(
    program: &Program,
    op: Op,
    ty: Type,
    known: impl Fn(Value) -> Option<Parts<u64>>,
) -> Option<Parts<u64>> {
    let mut is_known = !op.is_leaf() && op != Op::Produced;
    op.operands(|value| is_known = is_known && known(value).is_some());
    if !is_known {
        return None;
    }
    let lanes_of = |value| known(value).unwrap_or_default();
    // A scalar condition serves every lane.
    let lane_of = |value, lane: usize| {
        let lanes = lanes_of(value);
        lanes[lane % lanes.len()]
    };
    let width = ty.lanes() as usize;
    Some(match op {
        Op::Join(parts) => parts.iter().map(|&part| lanes_of(part)[0]).collect(),
        Op::Extract(line, lane) => Parts::from_iter([lanes_of(line)[lane as usize]]),
        Op::Reduce(op, line) => {
            let step = |a, b| combine_any(op, ty, a, b);
            Parts::from_iter(lanes_of(line).iter().copied().reduce(step))
        }
        _ if long::is_involved(program, op, ty) => (0..width)
            .map(|lane| long::compute(program, op, |value| lane_of(value, lane)))
            .collect(),
        _ => {
            let mut rows = smallvec::SmallVec::<[(Value, Parts<u32>); 4]>::new();
            op.operands(|value| {
                let row = (0..width).map(|lane| lane_of(value, lane) as u32);
                rows.push((value, row.collect()));
            });
            let row = |value| {
                rows.iter()
                    .find(|row| row.0 == value)
                    .map_or(&[][..], |row| &row.1)
            };
            let mut out: Parts<u32> = std::iter::repeat_n(0, width).collect();
            compute(program, op, ty, &mut out, row);
            out.iter().copied().map(u64::from).collect()
        }
    })
}
