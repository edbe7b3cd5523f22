//! Conversions from `f32`.

use super::notation::{F32, I32, INFINITY, U32};

pub fn to_i32(x: F32) -> I32 {
    let inside = x.fast_max(-2147483648.0).fast_min(2147483520.0).cast();
    let saturated = x.ge(2147483648.0).select(i32::MAX.into(), inside);
    x.is_nan().select(0.into(), saturated)
}

pub fn to_u32(x: F32) -> U32 {
    let inside = x.fast_max(0.0).fast_min(4294967040.0).cast();
    let saturated = x.ge(4294967296.0).select(u32::MAX.into(), inside);
    x.is_nan().select(0.into(), saturated)
}

/// Rounds on the bits, because drivers drop a conversion to f16 and back, and some truncate.
pub fn round_to_f16(x: F32) -> F32 {
    const LEAST: f32 = 1.0 / 16777216.0;
    let bits = x.magnitude();
    let normal = (bits + 0xfff + ((bits >> 13) & 1)) & 0xffffe000;
    // A driver may take `abs` of what can't be positive for a negation, which makes -0 of 0.
    let subnormal = ((x.abs() * LEAST.recip()).round_ties_even() * LEAST).magnitude();
    let finite = x.is_within(1024.0 * LEAST).select(subnormal, normal);
    let rounded = finite.lt(65536f32.to_bits()).select(finite, INFINITY);
    x.is_nan().select(x, rounded.float().copysign(x))
}

fn bf16_bits(x: F32) -> U32 {
    let bits = x.bits();
    let rounded = bits + 0x7fff + ((bits >> 16) & 1);
    x.is_nan().select(bits | 0x400000, rounded) & 0xffff0000
}

pub fn round_to_bf16(x: F32) -> F32 {
    bf16_bits(x).float()
}

pub fn pack_bf16(low: F32, high: F32) -> U32 {
    (bf16_bits(low) >> 16) | bf16_bits(high)
}
