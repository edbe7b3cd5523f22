//! The constants and methods of `Numeric` and `Real`.
//!
//! Users can't name these traits, so only a bound brings them into scope. A type can therefore gain
//! them without a clash with a user's own trait, which joining `Number` or `Float` would cause.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use super::float::{float_constants, float_methods, through_f32};
use super::{Arithmetic, Element, Float, Number, bf16};

/// What [`Number`] and [`Arithmetic`] have.
pub trait OfNumeric:
    Element
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
{
    const ZERO: Self;
    const ONE: Self;
    const MIN: Self;
    const MAX: Self;
    const LOWEST: Self;
    const HIGHEST: Self;

    fn from_f32(value: f32) -> Self;
    fn to_f32(self) -> f32;
    fn abs(self) -> Self;

    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    fn min(self, other: Self) -> Self {
        if other < self || self.is_nan() {
            other
        } else {
            self
        }
    }

    fn max(self, other: Self) -> Self {
        if other > self || self.is_nan() {
            other
        } else {
            self
        }
    }

    fn clamp(self, low: Self, high: Self) -> Self {
        if self.is_nan() {
            self
        } else {
            self.max(low).min(high)
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Number> OfNumeric for T {
    const ZERO: Self = <T as Number>::ZERO;
    const ONE: Self = <T as Number>::ONE;
    const MIN: Self = <T as Number>::MIN;
    const MAX: Self = <T as Number>::MAX;
    const LOWEST: Self = <T as Number>::LOWEST;
    const HIGHEST: Self = <T as Number>::HIGHEST;

    fn from_f32(value: f32) -> Self {
        Number::from_f32(value)
    }
    fn to_f32(self) -> f32 {
        Number::to_f32(self)
    }
    fn abs(self) -> Self {
        Arithmetic::abs(self)
    }
}

macro_rules! integers {
    ($($ty:ty: $abs:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl OfNumeric for $ty {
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
            fn abs(self) -> Self {
                $abs(self)
            }
        }
    )*};
}
integers! {
    i8: i8::wrapping_abs;
    i16: i16::wrapping_abs;
    i64: i64::wrapping_abs;
    u8: u8::from;
    u16: u16::from;
    u64: u64::from;
}

#[diagnostic::do_not_recommend]
impl OfNumeric for bf16 {
    const ZERO: Self = Self::ZERO;
    const ONE: Self = Self::ONE;
    const MIN: Self = Self::MIN;
    const MAX: Self = Self::MAX;
    const LOWEST: Self = Self::NEG_INFINITY;
    const HIGHEST: Self = Self::INFINITY;

    fn from_f32(value: f32) -> Self {
        Self::from_f32(value)
    }
    fn to_f32(self) -> f32 {
        self.into()
    }
    fn abs(self) -> Self {
        self.copysign(Self::ONE)
    }
}

/// What [`Float`] has.
pub trait OfReal: OfNumeric + Neg<Output = Self> {
    float_constants!();
    float_methods!();
}

#[diagnostic::do_not_recommend]
impl<F: Float> OfReal for F {
    const INFINITY: Self = <F as Float>::INFINITY;
    const NEG_INFINITY: Self = <F as Float>::NEG_INFINITY;
    const NAN: Self = <F as Float>::NAN;
    const EPSILON: Self = <F as Float>::EPSILON;
}

#[diagnostic::do_not_recommend]
impl OfReal for bf16 {
    const INFINITY: Self = Self::INFINITY;
    const NEG_INFINITY: Self = Self::NEG_INFINITY;
    const NAN: Self = Self::NAN;
    const EPSILON: Self = Self::EPSILON;
}
