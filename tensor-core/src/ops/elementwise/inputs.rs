//! What `map` takes: one tensor, or a tuple of them that broadcast.

use super::fused::{Elementwise, OfOne, absent, fuse};
use super::{stretched, transform};
use crate::error::Result;
use crate::ops::operand::{broadcast_shape, named};
use crate::prelude::*;
use crate::shape::Broadcast;

/// Keeps other crates from implementing [`MapInputs`].
pub struct Private;

/// The inputs of [`map`](super::map): `&x`, or a tuple such as `(&a, &b)` of two to six tensors or
/// views whose shapes [broadcast](Broadcast).
#[diagnostic::on_unimplemented(
    message = "`map` can't take `{Self}` as its inputs",
    label = "expected `&x`, or a tuple such as `(&a, &b)` of up to six tensors, and then the function"
)]
pub trait MapInputs {
    /// The tensor's element type, or a tuple of each one's.
    type Elements;
    /// The shape of the result.
    type Shape: Shape;
    /// The role of the result, which keeps that of a single input.
    type Role: Role;

    #[doc(hidden)]
    fn __apply<Op: Elementwise<Self::Elements>>(
        self,
        op: Op,
        _: Private,
    ) -> Result<Tensor<Op::Output, Self::Shape, Self::Role>>;
}

impl<X: AsView> MapInputs for &X {
    type Elements = X::Element;
    type Shape = X::Shape;
    type Role = X::Role;

    fn __apply<Op: Elementwise<X::Element>>(
        self,
        op: Op,
        _: Private,
    ) -> Result<Tensor<Op::Output, X::Shape, X::Role>> {
        transform(OfOne(op), self)
    }
}

/// `x`, repeated over a shape that it is known to broadcast to.
fn over<X: AsView, S: Shape>(x: &X, shape: S) -> View<'_, X::Element, S> {
    let x = x.view();
    x.relaid(shape, x.offset, stretched(x, &shape.extents()))
}

/// Each later input's shape meets the broadcast of those before it, and gives the next.
macro_rules! tuples {
    ($(
        $last:ident: $second:ident $(, $input:ident $place:tt: $before:ty => $after:ident)* $(; $($absent:ident)*)?.
    )*) => {$(
        impl<A: AsView, B, $second: Shape, $($input, $after: Shape),*> MapInputs for (&A, &B, $(&$input),*)
        where
            B: AsView<Shape: Broadcast<A::Shape, Output = $second>>,
            $($input: AsView<Shape: Broadcast<$before, Output = $after>>,)*
        {
            type Elements = (A::Element, B::Element, $($input::Element),*);
            type Shape = $last;
            type Role = Plain;

            fn __apply<Op: Elementwise<Self::Elements>>(self, op: Op, _: Private) -> Result<Tensor<Op::Output, $last>> {
                let shape = broadcast_shape("map", self.0.view().shape, self.1.view().shape)?;
                $(let shape = broadcast_shape("map", shape, self.$place.view().shape)?;)*
                let inputs = (
                    over(self.0, shape),
                    over(self.1, shape),
                    $(Some(over(self.$place, shape)),)*
                    $($($absent(),)*)?
                );
                fuse::<Self::Elements, _, _, _, _, _, _, _, _>(op, inputs).map_err(named("map"))
            }
        }
    )*};
}

tuples! {
    S2: S2; absent absent absent absent.
    S3: S2, C 2: S2 => S3; absent absent absent.
    S4: S2, C 2: S2 => S3, D 3: S3 => S4; absent absent.
    S5: S2, C 2: S2 => S3, D 3: S3 => S4, E 4: S4 => S5; absent.
    S6: S2, C 2: S2 => S3, D 3: S3 => S4, E 4: S4 => S5, F 5: S5 => S6.
}
