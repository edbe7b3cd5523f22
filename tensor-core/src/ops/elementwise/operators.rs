//! `+`, `-`, `*` and `/` on tensors and views. Each is an op, and gives a `Result`.
//!
//! A program may have its own operators between its types and ours. So [`RightOperand`] names each
//! type that it takes: a blanket impl over `AsView` would take in a type that dereferences to a tensor.
//! There is no `-x`, since `Neg::neg` would clash with a program's own `neg`.

use std::ops::{Add, Div, Mul, Sub};

use super::with_number::{Minus, Over, Plus, Times};
use super::{add, add_scalar, div, div_scalar, mul, mul_scalar, sub, transform};
use crate::element::Numeric;
use crate::error::Result;
use crate::ops::AcceptsElement;
use crate::prelude::*;
use crate::shape::Broadcast;
use crate::tensor::Layout;

type ViewOf<'a, X> = View<'a, <X as AsView>::Element, <X as AsView>::Shape, <X as AsView>::Role>;

/// What can stand to the right of the tensor `Left`, or of a view like it.
///
/// With a bare parameter for the element or the shape, rustc would refuse a program's own operators
/// that are generic over those, in case a crate further down implemented this.
#[diagnostic::on_unimplemented(
    message = "`{Left}` has no arithmetic with `{Self}`",
    label = "expected a tensor, a view, or a number of the tensor's element type",
    note = "the result of an op or an operator needs `?`, and an `Arc` needs `&*`"
)]
pub trait RightOperand<Left: AsView> {
    type Output;

    fn add(left: ViewOf<'_, Left>, right: Self) -> Result<Self::Output>;
    fn sub(left: ViewOf<'_, Left>, right: Self) -> Result<Self::Output>;
    fn mul(left: ViewOf<'_, Left>, right: Self) -> Result<Self::Output>;
    #[track_caller]
    fn div(left: ViewOf<'_, Left>, right: Self) -> Result<Self::Output>;
}

/// Implements the methods of [`RightOperand`].
macro_rules! methods {
    ($element:ty, |$left:ident, $right:ident| $($method:ident: $body:expr,)*) => {$(
        fn $method($left: View<'_, $element, S, R>, $right: Self) -> Result<Self::Output> {
            $body
        }
    )*};
}

macro_rules! tensors_on_the_right {
    ($([$($layout:ident)?] $ty:ty;)*) => {$(
        impl<E, S: Shape, R: Role, Found: Element, Other, Q: Role $(, $layout: Layout)?> RightOperand<Tensor<E, S, R>> for $ty
        where
            E: Numeric + AcceptsElement<Found>,
            Other: Shape + Broadcast<S>,
        {
            type Output = Tensor<E, <Other as Broadcast<S>>::Output>;

            methods! { E, |a, b|
                add: add(&a, &b),
                sub: sub(&a, &b),
                mul: mul(&a, &b),
                div: div(&a, &b),
            }
        }
    )*};
}

tensors_on_the_right! {
    [] Tensor<Found, Other, Q>;
    [] &Tensor<Found, Other, Q>;
    [L] View<'_, Found, Other, Q, L>;
    [L] &View<'_, Found, Other, Q, L>;
    [L] &ViewMut<'_, Found, Other, Q, L>;
}

#[diagnostic::do_not_recommend]
impl<E: Numeric, S: Shape, R: Role> RightOperand<Tensor<E, S, R>> for E {
    type Output = Tensor<E, S, R>;

    methods! { E, |x, number|
        add: add_scalar(&x, number),
        sub: transform(Minus(number), &x),
        mul: mul_scalar(&x, number),
        div: div_scalar(&x, number),
    }
}

/// The small floats have no literals, so they take an `f32` too.
macro_rules! literals_on_the_right {
    ($($small:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: Shape, R: Role> RightOperand<Tensor<$small, S, R>> for f32 {
            type Output = Tensor<$small, S, R>;

            methods! { $small, |x, number|
                add: transform(Plus(number), &x),
                sub: transform(Minus(number), &x),
                mul: transform(Times(number), &x),
                div: transform(Over(number), &x),
            }
        }
    )*};
}

literals_on_the_right!(f16 bf16);

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        operators!(@on $operator $method, [] Tensor<E, S, R>);
        operators!(@on $operator $method, [] &Tensor<E, S, R>);
        operators!(@on $operator $method, [L] View<'_, E, S, R, L>);
        operators!(@on $operator $method, [L] &View<'_, E, S, R, L>);
    )*};
    (@on $operator:ident $method:ident, [$($layout:ident)?] $ty:ty) => {
        impl<Right, E: Element, S: Shape, R: Role $(, $layout: Layout)?> $operator<Right> for $ty
        where
            Right: RightOperand<Tensor<E, S, R>>,
        {
            type Output = Result<Right::Output>;

            #[track_caller]
            fn $method(self, right: Right) -> Self::Output {
                Right::$method(AsView::view(&self).strided(), right)
            }
        }
    };
}

operators!(Add add, Sub sub, Mul mul, Div div);
