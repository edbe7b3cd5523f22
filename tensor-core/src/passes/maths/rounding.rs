//! Whole and fractional parts.

use super::notation::F32;

pub fn round(x: F32) -> F32 {
    let whole = x.trunc();
    let step = F32::from(1.0).copysign(x);
    (x - whole).abs().ge(0.5).select(whole + step, whole)
}

pub fn fract(x: F32) -> F32 {
    x - x.trunc()
}
