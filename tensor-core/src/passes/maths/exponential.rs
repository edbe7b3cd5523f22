//! Logarithms and powers.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

use super::notation::{F32, INFINITY, NORMAL, SIGN, Var};
use super::signs::are_ordered;

/// `ln((1 + s) / (1 - s))`, for sizes below 0.18.
fn log_series(s: F32) -> F32 {
    s * (s * s).polynomial(&[2.0, 0.6666667, 0.4, 0.2857143, 0.22222222])
}

/// `per_octave * exponent + per_nat * ln(mantissa)`, with the mantissa near 1.
fn logarithm(x: F32, per_octave: f32, per_nat: f32) -> F32 {
    let bits = x.bits();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits()).cast::<i32>() >> 23;
    let mantissa = (bits - (exponent.cast::<u32>() << 23)).float();
    let nats = log_series((mantissa - 1.0).fast_div(mantissa + 1.0));
    let result = exponent.cast::<f32>() * per_octave + nats * per_nat;
    let special = bits.eq(INFINITY).select(bits, f32::NAN.to_bits());
    let special = x
        .is_within(f32::MIN_POSITIVE)
        .select((INFINITY | SIGN).into(), special);
    (bits - NORMAL)
        .lt(INFINITY - NORMAL)
        .select(result, special.float())
}

pub fn ln(x: F32) -> F32 {
    logarithm(x, LN_2, 1.0)
}

pub fn log2(x: F32) -> F32 {
    logarithm(x, 1.0, LOG2_E)
}

pub fn log10(x: F32) -> F32 {
    logarithm(x, LOG10_2, LOG10_E)
}

pub fn fast_ln(x: F32) -> F32 {
    x.fast_log2() * LN_2
}

pub fn fast_powf(x: F32, y: F32) -> F32 {
    (y * x.fast_log2()).exp2()
}

pub fn exp(x: F32) -> F32 {
    (x * LOG2_E).exp2()
}

pub fn ln_1p(x: F32) -> F32 {
    x.is_within(0.3)
        .select(log_series(x.fast_div(x + 2.0)), (x + 1.0).ln())
}

pub fn exp_m1(x: F32) -> F32 {
    let taylor = [
        1.0,
        0.5,
        0.16666667,
        0.041666668,
        0.008333334,
        0.0013888889,
        0.0001984127,
        0.000024801588,
    ];
    x.is_within(0.5)
        .select(x * x.polynomial(&taylor), x.exp() - 1.0)
}

pub fn powf(x: F32, y: F32) -> F32 {
    let is_whole = y.trunc().eq(y) & !y.is_nan();
    // Small whole powers are products, so that they are exact where they can be.
    let is_small = is_whole & y.gt(0.0) & y.le(16.0);
    let size = Var::new("size", F32::from(1.0));
    is_small.then(|| {
        y.cast::<u32>()
            .min(16)
            .times(|_| size.set(size.get() * x.abs()))
    });
    (!is_small & !x.magnitude().eq(1f32.to_bits())).then(|| size.set((y * x.abs().log2()).exp2()));
    let is_odd = is_whole & y.is_within(16777216.0) & (y.abs().cast::<u32>() & 1).eq(1);
    let power = is_odd.select(size.get().copysign(x), size.get());
    let is_negative = (x.bits() - (SIGN + 1)).lt(INFINITY - 1);
    let is_nan = !are_ordered(x, y) | (is_negative & !is_whole);
    let is_one = y.magnitude().eq(0) | x.bits().eq(1f32.to_bits());
    is_one.select(1.0.into(), is_nan.select(f32::NAN.into(), power))
}
