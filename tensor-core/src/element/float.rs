//! The floating-point numbers.

use std::ops::Neg;

use super::{Arithmetic, Number, f16};
use crate::gate::{Member, Pass, class};

/// Declares methods that compute in `f32` and round to `Self`.
macro_rules! through_f32 {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $function:expr;)*) => {$(
        $(#[$doc])*
        fn $name(self $(, $argument: Self)*) -> Self {
            Self::from_f32($function(self.to_f32() $(, $argument.to_f32())*))
        }
    )*};
}

/// `f32` or `f16`. Methods with a namesake on `f32` mean the same.
///
/// ```
/// use tensor_core::prelude::*;
///
/// fn root<F: Float>(x: f32) -> F {
///     F::from_f32(x).sqrt()
/// }
/// assert_eq!(root::<f16>(9.0).to_f32(), 3.0);
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a float", label = "expected f32 or f16")]
pub trait Float: Number + Member<class::Float, Ok = Pass> + Neg<Output = Self> {
    /// Positive infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;
    /// The distance from 1 to the next larger value.
    const EPSILON: Self;

    through_f32! {
        /// The largest integer not above this.
        floor() = f32::floor;
        /// The smallest integer not below this.
        ceil() = f32::ceil;
        /// The nearest integer; halves round away from zero.
        round() = f32::round;
        /// The nearest integer; halves round to the even one.
        round_ties_even() = f32::round_ties_even;
        /// The integer part.
        trunc() = f32::trunc;
        /// `self - self.trunc()`.
        fract() = f32::fract;
        /// 1 with this value's sign, or NaN.
        signum() = f32::signum;
        /// This magnitude with the sign of `sign`.
        copysign(sign) = f32::copysign;
        /// `1 / self`.
        recip() = f32::recip;
        /// `self * factor + addend`.
        mul_add(factor, addend) = f32::mul_add;
        /// The square root.
        sqrt() = f32::sqrt;
        /// `1 / self.sqrt()`.
        rsqrt() = |x: f32| x.sqrt().recip();
        /// The cube root.
        cbrt() = f32::cbrt;
        /// The length of the vector `(self, other)`.
        hypot(other) = f32::hypot;
        /// e to this power.
        exp() = f32::exp;
        /// 2 to this power.
        exp2() = f32::exp2;
        /// `self.exp() - 1`, accurate near zero.
        exp_m1() = f32::exp_m1;
        /// The natural logarithm.
        ln() = f32::ln;
        /// `(1 + self).ln()`, accurate near zero.
        ln_1p() = f32::ln_1p;
        /// The logarithm to base 2.
        log2() = f32::log2;
        /// The logarithm to base 10.
        log10() = f32::log10;
        /// This to the power `exponent`.
        powf(exponent) = f32::powf;
        /// The sine.
        sin() = f32::sin;
        /// The cosine.
        cos() = f32::cos;
        /// The tangent.
        tan() = f32::tan;
        /// The arcsine.
        asin() = f32::asin;
        /// The arccosine.
        acos() = f32::acos;
        /// The arctangent.
        atan() = f32::atan;
        /// The angle of the point `(x, self)`.
        atan2(x) = f32::atan2;
        /// The hyperbolic sine.
        sinh() = f32::sinh;
        /// The hyperbolic cosine.
        cosh() = f32::cosh;
        /// The hyperbolic tangent.
        tanh() = f32::tanh;
        /// The GPU's own sine, good for angles between -π and π.
        fast_sin() = f32::sin;
        /// The GPU's own cosine, good for angles between -π and π.
        fast_cos() = f32::cos;
        /// The GPU's own logarithm, for positive values.
        fast_ln() = f32::ln;
        /// The GPU's own power, for positive bases.
        fast_powf(exponent) = f32::powf;
        /// The GPU's own maximum; unspecified if either value is NaN.
        fast_max(other) = f32::max;
        /// The GPU's own minimum; unspecified if either value is NaN.
        fast_min(other) = f32::min;
    }

    /// This to an integer power.
    fn powi(self, exponent: i32) -> Self {
        Self::from_f32(self.to_f32().powi(exponent))
    }

    /// The sine and the cosine.
    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    /// Whether this is neither infinite nor NaN.
    fn is_finite(self) -> bool {
        self.to_f32().is_finite()
    }

    /// Whether this is either infinity.
    fn is_infinite(self) -> bool {
        self.to_f32().is_infinite()
    }
}

macro_rules! floats {
    ($($ty:ty: $zero:expr, $one:expr, $from_f32:expr;)*) => {$(
        impl Member<class::Number> for $ty {
            type Ok = Pass;
        }

        impl Member<class::Float> for $ty {
            type Ok = Pass;
        }

        impl Arithmetic for $ty {
            fn min(self, other: Self) -> Self {
                Self::min(self, other)
            }
            fn max(self, other: Self) -> Self {
                Self::max(self, other)
            }
            fn clamp(self, low: Self, high: Self) -> Self {
                if self.is_nan() { self } else { self.max(low).min(high) }
            }
            fn abs(self) -> Self {
                self.copysign($one)
            }
            fn is_nan(self) -> bool {
                Self::is_nan(self)
            }
        }

        #[diagnostic::do_not_recommend]
        impl Number for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;

            fn from_f32(value: f32) -> Self {
                $from_f32(value)
            }
            fn to_f32(self) -> f32 {
                self.into()
            }
        }

        #[diagnostic::do_not_recommend]
        impl Float for $ty {
            const INFINITY: Self = Self::INFINITY;
            const NEG_INFINITY: Self = Self::NEG_INFINITY;
            const NAN: Self = Self::NAN;
            const EPSILON: Self = Self::EPSILON;
        }
    )*};
}
floats! {
    f32: 0.0, 1.0, f32::from;
    f16: f16::ZERO, f16::ONE, f16::from_f32;
}
