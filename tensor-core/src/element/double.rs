//! The element that holds an `f64`.

use std::{fmt, ops};

use super::{Arithmetic, Number};
use crate::gate::{Member, Pass, class};

/// An `f64` as a tensor's element. `f64` itself is not one, so that `&[1.0]` stays a slice of `f32`.
///
/// In a kernel it takes literals, operators and the maths of `f64`, and `as` converts between the
/// two for free. It is a [`Number`], but not a [`Float`](super::Float), since code that is generic
/// over those computes in `f32`. A device without
/// [`Capabilities::f64`](crate::Capabilities::f64) gives `MissingFeature`.
///
/// ```
/// use tensor_core::numbers::F64;
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn nudge<N>(#[each] x: &mut Tensor<F64, (N,)>) {
///     x.write(x.read().sqrt() + 1e-12);
/// }
///
/// let mut x = Tensor::from_slice(&Device::cpu(), (1,), F64::wrap(&[4.0]))?;
/// nudge::launch(&mut x)?;
/// assert_eq!(F64::peel(&x.to_vec()?), [2.000000000001]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct F64(pub(crate) f64);

/// Forwards methods that give an `f64`, and then those that give a `bool`.
macro_rules! forward {
    ($($name:ident($($argument:ident),*))*; $($test:ident)*) => {
        $(
            #[doc = concat!("As [`f64::", stringify!($name), "`].")]
            pub fn $name(self $(, $argument: Self)*) -> Self {
                Self(self.0.$name($($argument.0),*))
            }
        )*
        $(
            #[doc = concat!("As [`f64::", stringify!($test), "`].")]
            pub fn $test(self) -> bool {
                self.0.$test()
            }
        )*
    };
}

impl F64 {
    /// The same numbers as elements, without a copy.
    pub fn wrap(values: &[f64]) -> &[Self] {
        bytemuck::cast_slice(values)
    }

    /// The same elements as `f64`, without a copy.
    pub fn peel(elements: &[Self]) -> &[f64] {
        bytemuck::cast_slice(elements)
    }

    /// As [`f64::powi`].
    pub fn powi(self, exponent: i32) -> Self {
        Self(self.0.powi(exponent))
    }

    /// As [`f64::sin_cos`].
    pub fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    forward! {
        abs() min(other) max(other) clamp(low, high) floor() ceil() round() round_ties_even() trunc()
        fract() signum() copysign(sign) recip() sqrt() cbrt() hypot(other) mul_add(factor, addend)
        div_euclid(divisor) rem_euclid(divisor) exp() exp2() exp_m1() ln() ln_1p() log(base) log2()
        log10() powf(exponent) sin() cos() tan() asin() acos() atan() atan2(x) sinh() cosh() tanh()
        asinh() acosh() atanh() to_degrees() to_radians();
        is_nan is_finite is_infinite is_sign_positive is_sign_negative
    }
}

impl From<f64> for F64 {
    fn from(value: f64) -> Self {
        Self(value)
    }
}

impl From<F64> for f64 {
    fn from(element: F64) -> Self {
        element.0
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $assigning:ident $assign:ident;)*) => {$(
        impl ops::$operator for F64 {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl ops::$assigning for F64 {
            fn $assign(&mut self, other: Self) {
                self.0.$assign(other.0);
            }
        }
    )*};
}
operators! {
    Add add AddAssign add_assign;
    Sub sub SubAssign sub_assign;
    Mul mul MulAssign mul_assign;
    Div div DivAssign div_assign;
    Rem rem RemAssign rem_assign;
}

impl ops::Neg for F64 {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl fmt::Debug for F64 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl fmt::Display for F64 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl Member<class::Number> for F64 {
    type Ok = Pass;
}

impl Arithmetic for F64 {
    fn min(self, other: Self) -> Self {
        Self::min(self, other)
    }
    fn max(self, other: Self) -> Self {
        Self::max(self, other)
    }
    fn clamp(self, low: Self, high: Self) -> Self {
        if self.is_nan() {
            self
        } else {
            self.max(low).min(high)
        }
    }
    fn abs(self) -> Self {
        Self::abs(self)
    }
    fn is_nan(self) -> bool {
        Self::is_nan(self)
    }
}

#[diagnostic::do_not_recommend]
impl Number for F64 {
    const ZERO: Self = Self(0.0);
    const ONE: Self = Self(1.0);
    const MIN: Self = Self(f64::MIN);
    const MAX: Self = Self(f64::MAX);
    const LOWEST: Self = Self(f64::NEG_INFINITY);
    const HIGHEST: Self = Self(f64::INFINITY);

    fn from_f32(value: f32) -> Self {
        Self(value.into())
    }
    fn to_f32(self) -> f32 {
        self.0 as f32
    }
}
