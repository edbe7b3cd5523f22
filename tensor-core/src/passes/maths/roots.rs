//! Roots.

use super::division::{Unpacked, approximate, is_special};
use super::notation::{F32, INFINITY, NORMAL, SIGN};

/// Exactly rounded, in the way that division is.
pub fn sqrt(x: F32) -> F32 {
    let a = Unpacked::new(x.magnitude());
    let exponent = a.exponent + 127;
    let odd = exponent.cast::<u32>() & 1;
    let square = a.mantissa << (odd + 23);
    let fraction = (a.fraction().bits() + (odd << 23)).float();
    let inverse = fraction.rsqrt();
    let guess = (fraction * inverse * 8388608.0).cast::<u32>();
    let excess = (square - guess * guess).cast::<i32>();
    let steps = (excess.cast::<f32>() * inverse * (1.0 / 16777216.0))
        .floor()
        .cast::<i32>();
    let floor = guess + steps.cast::<u32>();
    let rest = (square - floor * floor).cast::<i32>();
    let mantissa = floor + rest.gt(floor.cast::<i32>()).cast::<u32>();
    let root = Unpacked {
        mantissa,
        exponent: exponent >> 1,
    }
    .bits();
    let root = is_special(x.magnitude()).select(x.bits(), root);
    x.bits()
        .gt(SIGN)
        .select(f32::NAN.to_bits().into(), root)
        .float()
}

/// One step of Newton's method.
pub fn cbrt(x: F32) -> F32 {
    let guess = (x.abs().fast_log2() * 0.33333334).exp2();
    let root = guess + (x.abs().fast_div(guess * guess) - guess) * 0.33333334;
    (x.magnitude() - NORMAL)
        .lt(INFINITY - NORMAL)
        .select(root.copysign(x), x)
}

pub fn hypot(x: F32, y: F32) -> F32 {
    let high = x.magnitude().max(y.magnitude()).float();
    let ratio = approximate(x.magnitude().min(y.magnitude()).float(), high);
    let length = high * (ratio * ratio + 1.0).fast_sqrt();
    let length = high.is_within(f32::MIN_POSITIVE).select(high, length);
    (x.magnitude().eq(INFINITY) | y.magnitude().eq(INFINITY)).select(f32::INFINITY.into(), length)
}
