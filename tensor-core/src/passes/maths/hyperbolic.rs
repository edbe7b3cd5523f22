//! The hyperbolic functions.

use std::f32::consts::LN_2;

use super::notation::F32;

pub fn tanh(x: F32) -> F32 {
    let t = (x.abs() * -2.0).exp_m1();
    x.is_nan().select(x, t.fast_div(t + 2.0).copysign(x))
}

pub fn cosh(x: F32) -> F32 {
    (x.abs() - LN_2).exp() + (-x.abs()).exp() * 0.5
}

pub fn sinh(x: F32) -> F32 {
    let t = x.abs().exp_m1();
    x.is_within(10.0)
        .select((t + t.fast_div(t + 1.0)) * 0.5, x.cosh())
        .copysign(x)
}

/// From here on `x * x + 1` is `x * x`, and the two inverses are `ln(2 * x)`.
const LARGE: f32 = 4096.0;

pub fn asinh(x: F32) -> F32 {
    let size = x.abs();
    let excess = size + (x * x).fast_div((x * x + 1.0).fast_sqrt() + 1.0);
    x.is_within(LARGE)
        .select(excess.ln_1p(), size.ln() + LN_2)
        .copysign(x)
}

pub fn acosh(x: F32) -> F32 {
    let t = x - 1.0;
    let excess = t + (t * (x + 1.0)).fast_sqrt();
    let result = x.is_within(LARGE).select(excess.ln_1p(), x.ln() + LN_2);
    x.bits()
        .cast::<i32>()
        .lt(1f32.to_bits().cast_signed())
        .select(f32::NAN.into(), result)
}

pub fn atanh(x: F32) -> F32 {
    let size = x.abs();
    let inside = (size * 2.0).fast_div(1.0 - size).ln_1p() * 0.5;
    let outside = x
        .magnitude()
        .eq(1f32.to_bits())
        .select(F32::from(f32::INFINITY), f32::NAN);
    x.is_within(1.0).select(inside, outside).copysign(x)
}
