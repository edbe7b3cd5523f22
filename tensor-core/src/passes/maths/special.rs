//! Special functions.

use super::notation::F32;

/// A least-squares fit of `erf(x) / x - 1` in `x * x`, up to 1.
pub const ERF_NEAR: [f32; 7] = [
    0.12837917,
    -0.37612626,
    0.11283597,
    -0.026854329,
    0.005189312,
    -0.0008018855,
    7.8824974e-5,
];
/// One of `log2(1 - erf(x))` up to 4, where the result has become 1.
pub const ERF_FAR: [f32; 8] = [
    0.00022975312,
    -1.62944,
    -0.9139374,
    -0.15598524,
    0.036092196,
    -0.0059619504,
    0.00061538693,
    -2.945244e-5,
];

pub fn erf(x: F32) -> F32 {
    let small = x + x * (x * x).polynomial(&ERF_NEAR);
    let large = 1.0 - x.abs().fast_min(4.0).polynomial(&ERF_FAR).exp2();
    x.is_nan()
        .select(x, x.is_within(1.0).select(small, large.copysign(x)))
}
