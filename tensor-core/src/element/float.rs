//! The floating-point numbers.

use std::ops::Neg;

use super::{Arithmetic, Number, f16};
use crate::gate::{Member, Pass, class};

/// Declares methods that compute in `f32` and round to `Self`.
macro_rules! through_f32 {
    ($($(#[$doc:meta])* $variant:ident $name:ident($($argument:ident)?) = $host:expr;)*) => {$(
        $(#[$doc])*
        fn $name(self $(, $argument: Self)?) -> Self {
            Self::from_f32($host(self.to_f32() $(, $argument.to_f32())?))
        }
    )*};
}
pub(super) use through_f32;

macro_rules! float_constants {
    () => {
        /// Positive infinity.
        const INFINITY: Self;
        /// Negative infinity.
        const NEG_INFINITY: Self;
        /// Not a number.
        const NAN: Self;
        /// The distance from 1 to the next larger value.
        const EPSILON: Self;
    };
}
pub(super) use float_constants;

macro_rules! float_methods {
    () => {
        tensor_core_macros::with_functions!(through_f32, host, Float);

        /// `self * factor + addend`.
        fn mul_add(self, factor: Self, addend: Self) -> Self {
            Self::from_f32(self.to_f32().mul_add(factor.to_f32(), addend.to_f32()))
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
    };
}
pub(super) use float_methods;

/// `f32` or `f16`. Methods with a namesake on `f32` mean the same.
///
/// A kernel with this bound can be launched on `bf16` too. Other code takes that as a
/// [`Real`](super::Real).
///
/// ```
/// use tensor_core::prelude::*;
///
/// fn root<F: Float>(x: f32) -> F {
///     F::from_f32(x).sqrt()
/// }
/// assert_eq!(root::<f16>(9.0).to_f32(), 3.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Float`",
    label = "expected f32 or f16; to take in bf16, the bound is `numbers::Real`"
)]
pub trait Float: Number + Member<class::Float, Ok = Pass> + Neg<Output = Self> {
    float_constants!();
    float_methods!();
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
