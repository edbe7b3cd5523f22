//! The hyperbolic functions and their inverses.

use std::f64::consts::LN_2;

use super::exponential::{exp_m1, ln_1p};
use super::one;
use crate::ir::Function::Sqrt;
use crate::passes::maths::notation::Double;

/// `combine(exp(|x|) - 1)`, or `exp(|x|) / 2` where the power alone might overflow.
fn from_power(x: Double, combine: impl FnOnce(Double) -> Double) -> Double {
    let is_moderate = x.is_within(700.0);
    let power = exp_m1(is_moderate.select(x.abs(), x.abs() * 0.5));
    is_moderate.select(combine(power), (power * 0.5 + 0.5) * power)
}

pub fn sinh(x: Double) -> Double {
    from_power(x, |power| (power + power / (power + 1.0)) * 0.5).copysign(x)
}

pub fn cosh(x: Double) -> Double {
    from_power(x, |power| power * (power / (power + 1.0)) * 0.5 + 1.0)
}

pub fn tanh(x: Double) -> Double {
    let power = exp_m1(x.abs().at_most(20.0) * 2.0);
    x.or_nan((power / (power + 2.0)).copysign(x))
}

/// `ln(1 + excess)`, or `ln(2 * size)` where the two are the same and a square might overflow.
fn from_excess(size: Double, excess: Double) -> Double {
    let is_moderate = size.is_within(1e17);
    let logarithm = ln_1p(is_moderate.select(excess, size));
    is_moderate.select(logarithm, logarithm + LN_2)
}

pub fn asinh(x: Double) -> Double {
    let square = x * x;
    let excess = x.abs() + square / ((square + 1.0).native(Sqrt) + 1.0);
    from_excess(x.abs(), excess).copysign(x)
}

pub fn acosh(x: Double) -> Double {
    let past = x - 1.0;
    let result = from_excess(x, past + (past * (x + 1.0)).native(Sqrt));
    x.ge(1.0).select(result, f64::NAN)
}

pub fn atanh(x: Double) -> Double {
    let size = ln_1p(x.abs() * 2.0 / (one() - x.abs())) * 0.5;
    x.magnitude()
        .le(one().bits())
        .select(size.copysign(x), f64::NAN)
}
