//! How a kernel whose bound is `Float` or `Number` takes tensors of `bf16`.
//!
//! `bf16` can have neither trait: they are in the prelude, so a call of a user's own `exp` on it
//! would be ambiguous. A launch makes its kernel for [`StandIn`], which a device can't tell from it.

use std::{fmt, ops};

use super::{Arithmetic, Float, Number, bf16};
use crate::gate::{Member, Pass, class};

/// An element that a kernel over a [`Float`] takes.
pub trait TakenAsFloat {
    /// What the kernel is made for.
    type As: Float + 'static;
}

/// An element that a kernel over a [`Number`] takes.
pub trait TakenAsNumber {
    /// What the kernel is made for.
    type As: Number + 'static;
}

#[diagnostic::do_not_recommend]
impl<F: Float> TakenAsFloat for F {
    type As = F;
}

#[diagnostic::do_not_recommend]
impl<T: Number> TakenAsNumber for T {
    type As = T;
}

#[diagnostic::do_not_recommend]
impl TakenAsFloat for bf16 {
    type As = StandIn;
}

#[diagnostic::do_not_recommend]
impl TakenAsNumber for bf16 {
    type As = StandIn;
}

/// `bf16`, as a [`Float`].
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct StandIn(pub(super) bf16);

macro_rules! operators {
    ($($operator:ident $method:ident;)*) => {$(
        impl ops::$operator for StandIn {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}
operators! {
    Add add;
    Sub sub;
    Mul mul;
    Div div;
    Rem rem;
}

impl ops::Neg for StandIn {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl fmt::Display for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Member<class::Number> for StandIn {
    type Ok = Pass;
}

impl Member<class::Float> for StandIn {
    type Ok = Pass;
}

impl Arithmetic for StandIn {
    fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
    fn clamp(self, low: Self, high: Self) -> Self {
        Self(super::members::OfNumeric::clamp(self.0, low.0, high.0))
    }
    fn abs(self) -> Self {
        Self(self.0.copysign(bf16::ONE))
    }
    fn is_nan(self) -> bool {
        self.0.is_nan()
    }
}

#[diagnostic::do_not_recommend]
impl Number for StandIn {
    const ZERO: Self = Self(bf16::ZERO);
    const ONE: Self = Self(bf16::ONE);
    const MIN: Self = Self(bf16::MIN);
    const MAX: Self = Self(bf16::MAX);
    const LOWEST: Self = Self(bf16::NEG_INFINITY);
    const HIGHEST: Self = Self(bf16::INFINITY);

    fn from_f32(value: f32) -> Self {
        Self(bf16::from_f32(value))
    }
    fn to_f32(self) -> f32 {
        self.0.to_f32()
    }
}

#[diagnostic::do_not_recommend]
impl Float for StandIn {
    const INFINITY: Self = Self(bf16::INFINITY);
    const NEG_INFINITY: Self = Self(bf16::NEG_INFINITY);
    const NAN: Self = Self(bf16::NAN);
    const EPSILON: Self = Self(bf16::EPSILON);
}
