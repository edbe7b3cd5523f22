//! Arithmetic and comparison, with broadcasting.

use super::combine;
use super::kernels::Binary;
use crate::element::{Numeric, Real};
use crate::error::{FaultingOp, OpCall, Result};
use crate::ops::Holds;
use crate::prelude::*;
use crate::shape::Broadcast;

/// Declares each op's public function, and the type that its kernel is specialised on.
macro_rules! binary_ops {
    ($(
        $(#[$doc:meta])*
        $(@faults($fix:expr))?
        $name:ident, $op:ident<$element:ident: $class:ident> -> $out:ty = |$a:ident, $b:ident| $body:expr;
    )*) => {$(
        pub(super) struct $op;

        #[device_fn]
        impl<$element: $class> Binary<$element, $out> for $op {
            fn apply($a: $element, $b: $element) -> $out {
                $body
            }
        }

        $(#[$doc])*
        ///
        /// The shapes [broadcast](Broadcast).
        pub fn $name<$element: $class, A, B, S>(a: &A, b: &B) -> Result<Tensor<$out, S>>
        where
            A: AsView<Element = $element>,
            B: AsView<Shape: Broadcast<A::Shape, Output = S>> + Holds<$element>,
        {
            $(let _call = OpCall::new(&FaultingOp { name: stringify!($name), operand: "a", fix: $fix }).enter();)?
            combine::<$op, $out, A, B>(stringify!($name), a, b)
        }
    )*};
}
pub(super) use binary_ops;

const REPLACE_DIVISORS: &str =
    "replace those elements of `b` first, as `ops::select` can, or cast both to floats";

// rustc quotes these lines to a caller who passes a number, and so the comments at their ends.
binary_ops! {
    /// `a + b`. Integers wrap.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// dims!(Batch, Hidden = 2);
    /// let device = Device::auto()?;
    /// let x = Tensor::from_slice(&device, (Batch(2), Hidden), &[1.0, 2.0, 3.0, 4.0])?;
    /// let bias = Tensor::from_slice(&device, (Hidden,), &[10.0, 20.0])?;
    /// assert_eq!(ops::add(&x, &bias)?.to_vec()?, [11.0, 22.0, 13.0, 24.0]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    add, Add<E: Numeric> -> E = |a, b| a + b; // For a number, use `add_scalar`.
    /// `a - b`. Integers wrap.
    sub, Sub<E: Numeric> -> E = |a, b| a - b; // For a number, use `add_scalar`.
    /// `a * b`. Integers wrap.
    mul, Mul<E: Numeric> -> E = |a, b| a * b; // For a number, use `mul_scalar`.
    /// `a / b`. Integers round towards zero, and dividing one by zero is an error when the result is read.
    #[track_caller]
    @faults(REPLACE_DIVISORS)
    div, Div<E: Numeric> -> E = |a, b| a / b; // For a number, use `div_scalar`.
    /// `a % b`, which has the sign of `a`, as `torch.fmod` does.
    #[track_caller]
    @faults(REPLACE_DIVISORS)
    rem, Rem<E: Numeric> -> E = |a, b| a % b;
    /// `a` to the power `b`.
    pow, Pow<F: Real> -> F = |a, b| a.powf(b); // For a number, use `pow_scalar`.
    /// The larger of `a` and `b`, or NaN if either is.
    maximum, Maximum<E: Numeric> -> E = |a, b| larger(a, b);
    /// The smaller of `a` and `b`, or NaN if either is.
    minimum, Minimum<E: Numeric> -> E = |a, b| smaller(a, b);
    /// Where `a == b`.
    eq, Equal<E: Element> -> bool = |a, b| a == b;
    /// Where `a != b`.
    ne, NotEqual<E: Element> -> bool = |a, b| a != b;
    /// Where `a < b`.
    lt, Less<E: Numeric> -> bool = |a, b| a < b;
    /// Where `a <= b`.
    le, AtMost<E: Numeric> -> bool = |a, b| a <= b;
    /// Where `a > b`.
    gt, Greater<E: Numeric> -> bool = |a, b| a > b;
    /// Where `a >= b`.
    ge, AtLeast<E: Numeric> -> bool = |a, b| a >= b;
}

/// Unlike `max`, it passes NaN on.
#[device_fn]
pub(in crate::ops) fn larger<E: Numeric>(a: E, b: E) -> E {
    select(a.is_nan() | (a > b), a, b)
}

/// Unlike `min`, it passes NaN on.
#[device_fn]
pub(in crate::ops) fn smaller<E: Numeric>(a: E, b: E) -> E {
    select(a.is_nan() | (a < b), a, b)
}
