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
