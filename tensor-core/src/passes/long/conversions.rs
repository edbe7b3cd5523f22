//! `as`, to and from 64 bits. Floats saturate, and each conversion rounds once.

use super::double::{is_nan, round_to_f32};
use crate::element::{Element, ElementType, F64};
use crate::ir::{Builder, Type, Value};
use crate::passes::maths::notation::{
    Bool, Double, F32, I32, I64, INFINITY, NORMAL, Term, U32, U64, inline,
};

/// `None` for the conversions that a back end makes itself.
pub fn cast(a: Value, from: Type, to: ElementType) -> Option<Value> {
    use ElementType as To;
    Some(match (from, to) {
        (Type::BOOL, To::F64) => Bool::of(a).select(Double::from(1.0), 0.0).value(),
        (Type::BOOL, _) => with_sign(Bool::of(a).cast::<u32>().cast(), to),
        // A change of width keeps the sign, and a change of sign keeps the width.
        (Type::U32, To::I64) => with_sign(U32::of(a).cast(), to),
        (Type::I32, To::U64) => I32::of(a).cast::<i64>().bitcast::<u64>().value(),
        (Type::U64, To::I32) => U64::of(a).low().bitcast::<i32>().value(),
        (Type::I64, To::U32) => I64::of(a).bitcast::<u64>().low().value(),
        (Type::U64 | Type::I64, To::I64 | To::U64) => with_sign(I64::of(a).bitcast(), to),
        (Type::U64, To::F32) => to_f32(U64::of(a)).value(),
        (Type::I64, To::F32) => {
            let x = I64::of(a);
            let size = to_f32(x.abs().bitcast());
            x.lt(0).select(-size, size).value()
        }
        (Type::F32, To::U64) => {
            let x = F32::of(a);
            let is_zero = x.bits().gt(INFINITY);
            is_zero.select(0.into(), whole_part(x)).value()
        }
        (Type::F32, To::I64) => {
            let x = F32::of(a);
            let sign = (x.bits() >> 31).cast::<u64>();
            let size = whole_part(x).min(sign + i64::MAX.cast_unsigned());
            let signed = sign.eq(1).select(-size, size);
            with_sign(x.is_nan().select(0.into(), signed), to)
        }
        (Type::F64, To::F32) => round_to_f32(Double::of(a)).cast::<f32>().value(),
        (Type::F64, To::I32) => saturated(Double::of(a), i32::MAX).value(),
        (Type::F64, To::U32) => saturated(Double::of(a), u32::MAX).value(),
        (Type::F64, To::I64) => saturated(Double::of(a), i64::MAX).value(),
        (Type::F64, To::U64) => saturated(Double::of(a), u64::MAX).value(),
        _ => return None,
    })
}

fn with_sign(bits: U64, to: ElementType) -> Value {
    if to.is_signed() {
        bits.bitcast::<i64>().value()
    } else {
        bits.value()
    }
}

/// `x` without its lowest `count` bits. If any of them was set, the next one is.
fn sticky(x: U64, count: U32) -> U64 {
    let lost = (U64::from(1) << count) - 1;
    (x | ((x & lost) + lost)) & !lost
}

fn to_f32(x: U64) -> F32 {
    let spare = U32::from(32) - x.high().leading_zeros();
    let top = (sticky(x, spare) >> spare).low().cast::<f32>();
    (top.bits() + (spare << 23)).float()
}

/// The size of `x`, rounded down and saturated.
fn whole_part(x: F32) -> U64 {
    // A float is its mantissa times two to the power of its field less this.
    const BIAS: u32 = 150;
    let field = x.magnitude() >> 23;
    let mantissa = (x.bits() & (NORMAL - 1)) | NORMAL;
    let lowered = mantissa >> (U32::from(BIAS) - field.min(BIAS)).min(31);
    let raised = lowered.cast::<u64>() << (field.max(BIAS) - BIAS).min(63);
    field.gt(BIAS + 40).select(u64::MAX.into(), raised)
}

fn saturated<T: Element>(x: Double, greatest: T) -> Term<T> {
    let [least, limit] = T::TYPE.limits();
    let is_above = x.ge((limit + 1) as f64);
    let raised = x.lt(least as f64).select((least as f64).into(), x);
    let inside = (is_above | is_nan(x)).select(0.0.into(), raised).cast();
    (is_above & !is_nan(x)).select(greatest.into(), inside)
}

/// A number of the same type that `f32` holds exactly, and that rounds to the same `f16` or `bf16`.
pub fn round_to_odd(ir: &mut Builder, value: Value) -> Value {
    let ty = ir.ty(value);
    let of_size = |size: U64| sticky(size, U32::from(40) - size.leading_zeros().min(40));
    inline(ir, || match ty {
        Type::F64 => {
            let bits = Double::of(value).bitcast();
            sticky(bits, 40.into()).bitcast::<F64>().value()
        }
        Type::I64 => {
            let x = I64::of(value);
            let size = of_size(x.abs().bitcast()).bitcast::<i64>();
            x.lt(0).select(-size, size).value()
        }
        _ => of_size(U64::of(value)).value(),
    })
}
