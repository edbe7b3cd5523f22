//! The integers.

use super::{Arithmetic, Number};
use crate::gate::{Member, Pass, class};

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
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer",
    label = "expected i32 or u32"
)]
pub trait Int: Number + Member<class::Int, Ok = Pass> {
    int_methods!(declare);
}

macro_rules! ints {
    ($($ty:ty: $abs:expr;)*) => {$(
        impl Member<class::Number> for $ty {
            type Ok = Pass;
        }

        impl Member<class::Int> for $ty {
            type Ok = Pass;
        }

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
