//! What people try on a tensor that it doesn't have. None of it can be called, and each error names the op to use.

use std::ops::{Add, Div, Mul, Sub};

use crate::{Tensor, View};

/// Implemented for nothing.
#[diagnostic::on_unimplemented(
    message = "tensors have no operators, since an op can fail",
    label = "use `ops::add(&a, &b)?`, or `sub`, `mul` or `div`",
    note = "for a tensor and a number there are `ops::add_scalar`, `mul_scalar` and `div_scalar`"
)]
pub trait OperatesWith<Left> {}

/// Implemented for nothing. Without the lifetime, rustc would reject the bound where it is declared.
#[diagnostic::on_unimplemented(
    message = "tensors have no `clone`, since a copy can fail",
    label = "borrow it, copy it with `.contiguous()?`, or share it in an `Arc`"
)]
pub trait Clones<'a> {}

impl<E, S, R> Tensor<E, S, R> {
    #[doc(hidden)]
    #[allow(clippy::should_implement_trait)]
    pub fn clone(&self) -> Self
    where
        for<'a> Self: Clones<'a>,
    {
        unreachable!("no tensor meets the bound")
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        operators!(@on $operator $method, [] Tensor<E, S, R>);
        operators!(@on $operator $method, [] &Tensor<E, S, R>);
        operators!(@on $operator $method, [L] View<'_, E, S, R, L>);
        operators!(@on $operator $method, [L] &View<'_, E, S, R, L>);
    )*};
    (@on $operator:ident $method:ident, [$($layout:ident)?] $ty:ty) => {
        #[doc(hidden)]
        impl<Right, E, S, R $(, $layout)?> $operator<Right> for $ty
        where
            Right: OperatesWith<Self>,
        {
            type Output = Self;

            fn $method(self, _: Right) -> Self {
                self
            }
        }
    };
}

operators!(Add add, Sub sub, Mul mul, Div div);
