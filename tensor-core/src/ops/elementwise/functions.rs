//! The rest of the functions of floats that kernels have.

use super::binary::binary_ops;
use super::kernels::{Binary, Unary};
use super::unary::unary_ops;
use super::{combine, transform};
use crate::element::Real;
use crate::error::Result;
use crate::ops::Holds;
use crate::prelude::*;
use crate::shape::Broadcast;

unary_ops! {
    /// The nearest integer. Halves round away from zero, as in `f32::round`.
    round_ties_away, RoundTiesAway<F: Real> -> F = |x| x.round();
    /// The integer part.
    trunc, Trunc<F: Real> -> F = |x| x.trunc();
    /// `x - trunc(x)`.
    fract, Fract<F: Real> -> F = |x| x.fract();
    /// 1 with the sign of `x`, or NaN. Unlike [`sign`](super::sign), it is never 0.
    signum, Signum<F: Real> -> F = |x| x.signum();
    /// The cube root.
    cbrt, Cbrt<F: Real> -> F = |x| x.cbrt();
    /// 2 to the power `x`.
    exp2, Exp2<F: Real> -> F = |x| x.exp2();
    /// `exp(x) - 1`, accurate near zero.
    exp_m1, ExpM1<F: Real> -> F = |x| x.exp_m1();
    /// `ln(1 + x)`, accurate near zero.
    ln_1p, Ln1p<F: Real> -> F = |x| x.ln_1p();
    /// The logarithm to base 2.
    log2, Log2<F: Real> -> F = |x| x.log2();
    /// The logarithm to base 10.
    log10, Log10<F: Real> -> F = |x| x.log10();
    /// The tangent.
    tan, Tan<F: Real> -> F = |x| x.tan();
    /// The arcsine.
    asin, Asin<F: Real> -> F = |x| x.asin();
    /// The arccosine.
    acos, Acos<F: Real> -> F = |x| x.acos();
    /// The arctangent.
    atan, Atan<F: Real> -> F = |x| x.atan();
    /// The hyperbolic sine.
    sinh, Sinh<F: Real> -> F = |x| x.sinh();
    /// The hyperbolic cosine.
    cosh, Cosh<F: Real> -> F = |x| x.cosh();
    /// The inverse hyperbolic sine.
    asinh, Asinh<F: Real> -> F = |x| x.asinh();
    /// The inverse hyperbolic cosine.
    acosh, Acosh<F: Real> -> F = |x| x.acosh();
    /// The inverse hyperbolic tangent.
    atanh, Atanh<F: Real> -> F = |x| x.atanh();
    /// The error function.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// let x = Tensor::from_slice(&Device::auto()?, (3,), &[-10.0f32, 0.0, 10.0])?;
    /// assert_eq!(ops::erf(&x)?.to_vec()?, [-1.0, 0.0, 1.0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    erf, Erf<F: Real> -> F = |x| x.erf();
    /// Where `x` is neither infinite nor NaN.
    is_finite, IsFinite<F: Real> -> bool = |x| x.is_finite();
    /// Where `x` is either infinity.
    is_infinite, IsInfinite<F: Real> -> bool = |x| x.is_infinite();
    /// The GPU's own sine, good for angles between -π and π.
    fast_sin, FastSin<F: Real> -> F = |x| x.fast_sin();
    /// The GPU's own cosine, good for angles between -π and π.
    fast_cos, FastCos<F: Real> -> F = |x| x.fast_cos();
    /// The GPU's own logarithm, for positive values.
    fast_ln, FastLn<F: Real> -> F = |x| x.fast_ln();
    /// The GPU's own `1 / x`, for sizes between 2⁻¹²⁶ and 2¹²⁶.
    fast_recip, FastRecip<F: Real> -> F = |x| x.fast_recip();
    /// The GPU's own square root, for values that are not negative.
    fast_sqrt, FastSqrt<F: Real> -> F = |x| x.fast_sqrt();
}

binary_ops! {
    /// The magnitude of `a` with the sign of `b`.
    copysign, Copysign<F: Real> -> F = |a, b| a.copysign(b);
    /// The length of the vector `(a, b)`.
    hypot, Hypot<F: Real> -> F = |a, b| a.hypot(b);
    /// The angle of the point `(b, a)`, which is `atan(a / b)` in the right quadrant.
    atan2, Atan2<F: Real> -> F = |a, b| a.atan2(b);
    /// The GPU's own division, for divisors whose size is between 2⁻¹²⁶ and 2¹²⁶.
    fast_div, FastDiv<F: Real> -> F = |a, b| a.fast_div(b);
    /// The GPU's own power, for positive bases.
    fast_pow, FastPow<F: Real> -> F = |a, b| a.fast_powf(b);
    /// The GPU's own maximum; unspecified if either value is NaN.
    fast_maximum, FastMaximum<F: Real> -> F = |a, b| a.fast_max(b);
    /// The GPU's own minimum; unspecified if either value is NaN.
    fast_minimum, FastMinimum<F: Real> -> F = |a, b| a.fast_min(b);
}
