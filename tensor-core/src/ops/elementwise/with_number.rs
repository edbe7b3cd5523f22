//! Arithmetic between a tensor and a number that is computed in the number's type, and the operators
//! that have the number on their left.

use std::ops::{Add, Div, Mul, Sub};

use super::kernels::Unary;
use super::transform;
use crate::element::Numeric;
use crate::error::{FaultingOp, OpCall, Result};
use crate::prelude::*;
use crate::tensor::Layout;

macro_rules! with_number {
    ($($op:ident = |$x:ident, $number:ident| $body:expr;)*) => {$(
        #[derive(Clone, Copy, DeviceValue)]
        pub struct $op<W>(pub W);

        #[device_fn]
        impl<E: Numeric, W: Numeric> Unary<E, E> for $op<W> {
            fn apply(&self, element: E) -> E {
                let $x = element as W;
                let $number = self.0;
                ($body) as E
            }
        }
    )*};
}

with_number! {
    Plus = |x, number| x + number;
    Minus = |x, number| x - number;
    Times = |x, number| x * number;
    Over = |x, number| x / number;
    Under = |x, number| number / x;
    TakenFrom = |x, number| number - x;
}

const DIVISION: FaultingOp = FaultingOp {
    name: "div",
    operand: "a",
    fix: "replace those elements first, as `ops::select` can, or cast the tensor to floats",
};

/// A number that can stand to the left of a tensor of `E`s.
#[diagnostic::on_unimplemented(
    message = "a tensor of `{E}` has no arithmetic with `{Self}`",
    label = "expected a number of type `{E}`"
)]
pub trait LeftOperand<E> {}

#[diagnostic::do_not_recommend]
impl<E> LeftOperand<E> for E {}
#[diagnostic::do_not_recommend]
impl LeftOperand<f16> for f32 {}
#[diagnostic::do_not_recommend]
impl LeftOperand<bf16> for f32 {}

macro_rules! numbers_on_the_left {
    ($($number:ty)*) => {$(
        numbers_on_the_left!(@with $number, [] Tensor<E, S, R>);
        numbers_on_the_left!(@with $number, [] &Tensor<E, S, R>);
        numbers_on_the_left!(@with $number, [L] View<'_, E, S, R, L>);
        numbers_on_the_left!(@with $number, [L] &View<'_, E, S, R, L>);
    )*};
    (@with $number:ty, $layout:tt $ty:ty) => {
        numbers_on_the_left!(@one Add add Plus, $number, $layout $ty);
        numbers_on_the_left!(@one Sub sub TakenFrom, $number, $layout $ty);
        numbers_on_the_left!(@one Mul mul Times, $number, $layout $ty);
        numbers_on_the_left!(@one Div div Under DIVISION, $number, $layout $ty);
    };
    (@one $operator:ident $method:ident $op:ident $($faulting:ident)?, $number:ty, [$($layout:ident)?] $ty:ty) => {
        #[diagnostic::do_not_recommend]
        impl<E: Numeric, S: Shape, R: Role $(, $layout: Layout)?> $operator<$ty> for $number
        where
            $number: LeftOperand<E>,
        {
            type Output = Result<Tensor<E, S, R>>;

            #[track_caller]
            fn $method(self, x: $ty) -> Self::Output {
                $(let _call = OpCall::new(&$faulting).enter();)?
                transform($op(self), &x)
            }
        }
    };
}

numbers_on_the_left!(f32 i32 u32);
