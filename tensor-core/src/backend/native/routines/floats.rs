//! Arithmetic without branches or calls, so that sixteen lanes of it are a few vector instructions.

use std::f32::consts::{LN_2, LOG2_E};

use crate::passes::maths::special::{ERF_FAR, ERF_NEAR};

/// Adding it to a small number rounds that, and leaves the integer in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// The low 32 bits of a whole number.
#[inline(always)]
pub fn whole(number: f64) -> u32 {
    (number + (3u64 << 51) as f64).to_bits() as u32
}

/// No instruction set divides vectors of integers, but `f64` has the bits to do it exactly.
#[inline(always)]
pub fn quotient<T: Into<f64>>(dividend: T, divisor: T) -> u32 {
    whole((dividend.into() / divisor.into()).trunc())
}

#[inline(always)]
pub fn quotient_up(dividend: u32, divisor: u32) -> u32 {
    whole((f64::from(dividend) / f64::from(divisor)).ceil())
}

#[inline(always)]
fn mul_add<const FUSED: bool>(a: f32, b: f32, c: f32) -> f32 {
    if FUSED { a.mul_add(b, c) } else { a * b + c }
}

/// The constant term is first.
#[inline(always)]
fn polynomial<const FUSED: bool, const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut sum = coefficients[N - 1];
    for degree in (0..N - 1).rev() {
        sum = mul_add::<FUSED>(sum, x, coefficients[degree]);
    }
    sum
}

/// `e^rest * 2^n`, where `rounded` is `n + ROUNDER` and `rest` is within half of ln 2.
#[inline(always)]
fn scaled_exp<const FUSED: bool>(rest: f32, rounded: f32) -> f32 {
    let taylor = [
        1.0,
        1.0,
        0.5,
        1.0 / 6.0,
        1.0 / 24.0,
        1.0 / 120.0,
        1.0 / 720.0,
        1.0 / 5040.0,
    ];
    let sum = polynomial::<FUSED, _>(rest, taylor);
    f32::from_bits(sum.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// `power`, unless `x` is outside the `range` that has normal results. As on a GPU, less is zero.
#[inline(always)]
fn within(x: f32, [least, greatest]: [f32; 2], power: f32) -> f32 {
    let power = if x < least { 0.0 } else { power };
    if x <= greatest { power } else { x * f32::MAX }
}

#[inline(always)]
pub fn exp<const FUSED: bool>(x: f32) -> f32 {
    // The high part of ln 2 has so few bits that its multiples are exact.
    const HIGH: f32 = 355.0 / 512.0;
    const LOW: f32 = (std::f64::consts::LN_2 - HIGH as f64) as f32;
    let rounded = mul_add::<FUSED>(x, LOG2_E, ROUNDER);
    let octaves = rounded - ROUNDER;
    let rest = mul_add::<FUSED>(octaves, -LOW, mul_add::<FUSED>(octaves, -HIGH, x));
    within(x, [-87.33654, 88.72283], scaled_exp::<FUSED>(rest, rounded))
}

#[inline(always)]
pub fn exp2<const FUSED: bool>(x: f32) -> f32 {
    let rounded = x + ROUNDER;
    let rest = (x - (rounded - ROUNDER)) * LN_2;
    within(x, [-126.0, 127.99999], scaled_exp::<FUSED>(rest, rounded))
}

/// As its definition, which as thirty steps would be most of the time of a GELU.
#[inline(always)]
pub fn erf(x: f32) -> f32 {
    let small = x + x * polynomial::<true, _>(x * x, ERF_NEAR);
    let large = 1.0 - exp2::<true>(polynomial::<true, _>(x.abs().min(4.0), ERF_FAR));
    if x.abs() >= 1.0 {
        large.copysign(x)
    } else {
        small
    }
}

/// What an `f32`'s exponent is greater by than an `f16`'s, in its place.
const REBIAS: u32 = 112 << 23;

#[inline(always)]
pub fn from_f16(bits: u32) -> f32 {
    let size = bits & 0x7fff;
    let small = (size.cast_signed() as f32 / (1 << 24) as f32).to_bits();
    let bias = if size < 0x7c00 { REBIAS } else { 2 * REBIAS };
    let large = (size << 13).wrapping_add(bias);
    let size = if size < 0x400 { small } else { large };
    f32::from_bits(size | (bits & 0x8000) << 16)
}

#[inline(always)]
pub fn f16_bits(x: f32) -> u32 {
    let size = x.abs().to_bits();
    // The last bit of a half is worth as much as that of a subnormal `f16`.
    let small = (x.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let rounding = 0xfff + (size >> 13 & 1);
    let large = (size.wrapping_sub(REBIAS).wrapping_add(rounding) >> 13).min(0x7c00);
    let number = if size < 113 << 23 { small } else { large };
    let nan = 0x7e00 | size >> 13 & 0x3ff;
    (if x.is_nan() { nan } else { number }) | x.to_bits() >> 16 & 0x8000
}

#[inline(always)]
pub fn bf16_bits(x: f32) -> u32 {
    let bits = x.to_bits();
    let rounded = bits.wrapping_add(0x7fff).wrapping_add(bits >> 16 & 1);
    (if x.is_nan() { bits | 1 << 22 } else { rounded }) >> 16
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    use super::*;

    #[test]
    fn narrow_floats_convert_as_the_half_crate_does() {
        for bits in 0..=u16::MAX {
            let exact = f16::from_bits(bits).to_f32();
            let found = from_f16(bits.into());
            assert!(found.to_bits() == exact.to_bits() || found.is_nan() && exact.is_nan());
            for base in [exact.to_bits(), u32::from(bits) << 16] {
                for nudge in [0, 1, 0xfff, 0x1000, 0x1001, 0x7fff, 0x8000, 0x8001] {
                    let x = f32::from_bits(base.wrapping_add(nudge));
                    assert_eq!(f16_bits(x), u32::from(f16::from_f32(x).to_bits()), "{x:e}");
                    assert_eq!(
                        bf16_bits(x),
                        u32::from(bf16::from_f32(x).to_bits()),
                        "{x:e}"
                    );
                }
            }
        }
    }

    #[test]
    fn exponentials_are_within_two_units_of_the_last_place() {
        let edges = [88.72283, 88.72284, -87.33654, 127.99999, 128.0, -126.0];
        let specials = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0];
        let sweep = (0..u32::MAX).step_by(40_009).map(f32::from_bits);
        for x in sweep.chain(edges).chain(specials) {
            let [natural, binary] = [f64::exp, f64::exp2].map(|exact| exact(x.into()) as f32);
            for (found, exact) in [
                (exp::<true>(x), natural),
                (exp::<false>(x), natural),
                (exp2::<true>(x), binary),
                (exp2::<false>(x), binary),
            ] {
                let is_flushed = found == 0.0 && exact < f32::MIN_POSITIVE;
                let is_near = found.to_bits().abs_diff(exact.to_bits()) <= 2;
                let are_nan = found.is_nan() && exact.is_nan();
                assert!(is_near || is_flushed || are_nan, "{x}: {found} for {exact}");
            }
        }
    }

    #[test]
    fn quotients_are_exact() {
        let numbers = [1, 2, 3, 7, 65_535, 65_537, 1 << 31, u32::MAX - 1, u32::MAX];
        for x in numbers {
            for y in numbers {
                assert_eq!([quotient(x, y), quotient_up(x, y)], [x / y, x.div_ceil(y)]);
                let [x, y] = [x, y].map(u32::cast_signed);
                assert_eq!(quotient(x, y).cast_signed(), x.wrapping_div(y));
            }
        }
    }
}
