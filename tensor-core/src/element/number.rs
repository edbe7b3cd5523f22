//! The bounds that generic kernels compute under. Their methods also run on the host.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use super::{Element, f16};
use crate::gate::{Member, Pass, class};

/// The methods of every [`Number`].
///
/// They stand apart from `Number`, and outside the prelude, because `Ord` has methods of the same
/// names: with both in scope `1u32.min(2)` would be ambiguous. A bound makes them callable.
pub trait Arithmetic: Copy {
    /// The smaller of two values. If one is NaN, the other.
    fn min(self, other: Self) -> Self;
    /// The larger of two values. If one is NaN, the other.
    fn max(self, other: Self) -> Self;
    /// The nearest value in `low..=high`. NaN stays NaN.
    fn clamp(self, low: Self, high: Self) -> Self;
    /// The absolute value; `i32::MIN` wraps to itself.
    fn abs(self) -> Self;
    /// Whether this is NaN, which no integer is.
    fn is_nan(self) -> bool;
}

/// An element type that kernels compute with: `f32`, `f16`, `i32` or `u32`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// fn half_of<T: Number>(x: T) -> T {
///     x / T::from_f32(2.0)
/// }
/// assert_eq!((half_of(3.0f32), half_of(3u32)), (1.5, 1));
/// ```
#[diagnostic::on_unimplemented(
    message = "kernels can't compute with `{Self}`",
    label = "expected f32, f16, i32 or u32",
    note = "convert a storage type with `as`; bound a type parameter with `Float`, `Int` or `Number`"
)]
pub trait Number:
    Element
    + Member<class::Number, Ok = Pass>
    + Arithmetic
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The lowest finite value.
    const MIN: Self;
    /// The highest finite value.
    const MAX: Self;
    /// The identity of `max`: negative infinity, or `MIN` for an integer.
    const LOWEST: Self;
    /// The identity of `min`: infinity, or `MAX` for an integer.
    const HIGHEST: Self;

    /// Converts as `as` does.
    fn from_f32(value: f32) -> Self;
    /// Converts as `as` does.
    fn to_f32(self) -> f32;
}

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

/// Declares the methods of [`Int`], or forwards them to the type's own.
macro_rules! int_methods {
    (declare) => { int_methods!(@list declare); };
    (forward) => { int_methods!(@list forward); };
    (@list $mode:ident) => {
        int_methods!(@$mode
            wrapping_add(other: Self) -> Self, wrapping_sub(other: Self) -> Self,
            wrapping_mul(other: Self) -> Self, wrapping_neg() -> Self,
            saturating_add(other: Self) -> Self, saturating_sub(other: Self) -> Self,
            div_euclid(divisor: Self) -> Self, rem_euclid(divisor: Self) -> Self,
            pow(exponent: u32) -> Self, abs_diff(other: Self) -> u32,
            rotate_left(count: u32) -> Self, rotate_right(count: u32) -> Self,
            reverse_bits() -> Self, count_ones() -> u32, count_zeros() -> u32,
            leading_zeros() -> u32, trailing_zeros() -> u32
        );
    };
    (@declare $($name:ident($($argument:ident: $ty:ty)?) -> $result:ty),*) => {$(
        #[doc = concat!("As [`i32::", stringify!($name), "`].")]
        fn $name(self $(, $argument: $ty)?) -> $result;
    )*};
    (@forward $($name:ident($($argument:ident: $ty:ty)?) -> $result:ty),*) => {$(
        fn $name(self $(, $argument: $ty)?) -> $result {
            Self::$name(self $(, $argument)?)
        }
    )*};
}

/// `i32` or `u32`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// fn is_sparse<I: Int>(bits: I) -> bool {
///     bits.count_ones() < 4
/// }
/// assert!(is_sparse(5u32) && !is_sparse(-1));
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer", label = "expected i32 or u32")]
pub trait Int: Number + Member<class::Int, Ok = Pass> {
    int_methods!(declare);
}

macro_rules! members {
    ($class:ident: $($ty:ty),*) => {$(
        impl Member<class::$class> for $ty {
            type Ok = Pass;
        }
    )*};
}
members!(Number: f32, f16, i32, u32);
members!(Float: f32, f16);
members!(Int: i32, u32);

macro_rules! floats {
    ($($ty:ty: $zero:expr, $one:expr, $from_f32:expr;)*) => {$(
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

macro_rules! ints {
    ($($ty:ty: $abs:expr;)*) => {$(
        impl Arithmetic for $ty {
            fn min(self, other: Self) -> Self {
                Ord::min(self, other)
            }
            fn max(self, other: Self) -> Self {
                Ord::max(self, other)
            }
            fn clamp(self, low: Self, high: Self) -> Self {
                Ord::min(Ord::max(self, low), high)
            }
            fn abs(self) -> Self {
                $abs(self)
            }
            fn is_nan(self) -> bool {
                false
            }
        }

        #[diagnostic::do_not_recommend]
        impl Number for $ty {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            fn from_f32(value: f32) -> Self {
                value as Self
            }
            fn to_f32(self) -> f32 {
                self as f32
            }
        }

        #[diagnostic::do_not_recommend]
        impl Int for $ty {
            int_methods!(forward);
        }
    )*};
}
ints! {
    i32: i32::wrapping_abs;
    u32: u32::from;
}
