//! Signs and comparisons. Drivers turn `!(a < b)` into `a >= b`, and `a == a` into `true`, unless
//! they are told about NaN.

use super::notation::{Bool, F32, INFINITY, SIGN};

pub fn is_nan(x: F32) -> Bool {
    x.magnitude().gt(INFINITY)
}

/// Whether neither is NaN.
pub fn are_ordered(x: F32, y: F32) -> Bool {
    x.magnitude().max(y.magnitude()).le(INFINITY)
}

pub fn eq(x: F32, y: F32) -> Bool {
    x.eq(y) & are_ordered(x, y)
}

pub fn lt(x: F32, y: F32) -> Bool {
    x.lt(y) & are_ordered(x, y)
}

pub fn le(x: F32, y: F32) -> Bool {
    x.le(y) & are_ordered(x, y)
}

pub fn min(x: F32, y: F32) -> F32 {
    x.is_nan().select(y, y.is_nan().select(x, x.fast_min(y)))
}

pub fn max(x: F32, y: F32) -> F32 {
    x.is_nan().select(y, y.is_nan().select(x, x.fast_max(y)))
}

pub fn copysign(x: F32, sign: F32) -> F32 {
    (x.magnitude() | (sign.bits() & SIGN)).float()
}

pub fn signum(x: F32) -> F32 {
    x.is_nan().select(x, F32::from(1.0).copysign(x))
}
