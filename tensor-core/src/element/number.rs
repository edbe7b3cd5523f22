//! The bound that generic kernels compute under. Its methods also run on the host.

use std::ops::{Add, Div, Mul, Rem, Sub};

use super::{Element, Stored};
use crate::gate::{Member, Pass, class};

/// The methods of every [`Number`].
///
/// They stand apart from `Number`, and outside the prelude, because `Ord` has methods of the same
/// names: with both in scope `1u32.min(2)` would be ambiguous. A bound makes them callable.
pub trait Arithmetic: Stored + Copy {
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

/// `f32`, `f16`, [`F64`](super::F64), `i32` or `u32`. [`Numeric`](super::Numeric) takes in `bf16` and
/// the other integers.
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
    message = "`{Self}` is not a `Number`",
    label = "expected f32, f16, F64, i32 or u32",
    note = "convert it with `as` or `.cast()`, or take in every number with the bound `numbers::Numeric`"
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
