//! Checks on an op's operands.

use super::AcceptsElement;
use crate::error::{Error, Result};
use crate::shape::{Broadcast, Shape, broadcast_extents, shaped};
use crate::tensor::AsView;

/// Keeps the traits that compare types to their one impl.
pub trait Identical<Other> {}

impl<E> Identical<E> for E {}

/// A tensor or view of `E`s.
///
/// Unlike `AsView<Element = E>`, it reports a mismatch in our words. Being on the tensor's type, it
/// waits until that is known, and then lets the element type be inferred.
pub trait Holds<E> {}

impl<E: AcceptsElement<T::Element>, T: AsView> Holds<E> for T {}

/// The shape that `a` and `b` broadcast to.
#[inline]
pub fn broadcast_shape<A: Shape, B: Shape + Broadcast<A>>(
    op: &'static str,
    a: A,
    b: B,
) -> Result<<B as Broadcast<A>>::Output> {
    match broadcast_extents(a, b) {
        Some(extents) => shaped(&extents),
        None => Err(Error::Broadcast {
            op,
            first: format!("{a:?}"),
            second: format!("{b:?}"),
        }),
    }
}

/// Reports a kernel's complaint about its devices under the op's name.
pub fn named(op: &'static str) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::DeviceMismatch {
            first, argument, ..
        } => Error::DeviceMismatch {
            kernel: op,
            first,
            argument,
        },
        other => other,
    }
}

/// The element of a condition, which is `bool`.
#[diagnostic::on_unimplemented(
    message = "a condition must hold `bool`, but this one holds `{Self}`",
    label = "compare it, as with `ops::gt`, or convert it with `.cast::<bool>()?`"
)]
pub trait Mask: Identical<bool> {}

#[diagnostic::do_not_recommend]
impl Mask for bool {}
