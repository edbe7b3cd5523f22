//! Joining tensors along an axis.

use super::elementwise::copy;
use super::walk::Walk;
use crate::error::{Error, Result};
use crate::prelude::*;
use crate::shape::{AxisOf, shaped};
use crate::tensor::Layout;

/// Joins `parts` along an axis, as `torch.cat` does. Their other extents must agree.
///
/// A run-time dimension keeps its name, and a fixed one becomes `usize`. Each part is one launch,
/// so there may be any number of them. They have one type: [`concat_tuple`] mixes tensors and views,
/// and so does a slice in which each is `part.view().strided()`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Seq, Head = 2);
/// let device = Device::auto()?;
/// let past = Tensor::from_slice(&device, (Seq(2), Head), &[1, 2, 3, 4])?;
/// let next = Tensor::from_slice(&device, (Seq(1), Head), &[5, 6])?;
/// let all = ops::concat(&[&past, &next], Axis::<0>)?;
/// assert_eq!((all.shape(), all.to_vec()?), ((Seq(3), Head), vec![1, 2, 3, 4, 5, 6]));
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn concat<X: AsView, S: Shape>(
    parts: &[X],
    axis: impl AxisOf<X::Shape, Resized = S>,
) -> Result<Tensor<X::Element, S, X::Role>> {
    join("concat", parts.iter().map(X::view), axis.index()?)
}

/// As [`concat()`], for a tuple of 2 to 8 parts that may be any mix of tensors and views.
///
/// They must have one element type and role, and the same dimensions. Along the axis itself, `usize`
/// and fixed dimensions also mix.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let cache = Tensor::from_slice(&device, (3, 2), &[1, 2, 0, 0, 0, 0])?;
/// let row = Tensor::from_slice(&device, (1, 2), &[3, 4])?;
/// let column = Tensor::from_slice(&device, (2, 1), &[5, 6])?;
/// let parts = (cache.slice::<0>(..1)?, &row, column.transpose::<0, 1>());
/// assert_eq!(ops::concat_tuple(parts, Axis::<0>)?.to_vec()?, [1, 2, 3, 4, 5, 6]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn concat_tuple<P, A, E: Element, S: Shape, R: Role>(
    parts: P,
    axis: A,
) -> Result<Tensor<E, S, R>>
where
    P: Parts<A, Element = E, Shape = S, Role = R>,
    P: Parts<A, Elements: OneElement, Roles: OneRole>,
    A: Joins<P::Shapes>,
{
    parts.joined(axis)
}

#[diagnostic::on_unimplemented(
    message = "`concat_tuple` can't join `{Self}` along this axis",
    label = "expected a tuple of 2 to 8 tensors or views that have the axis",
    note = "`concat` takes a slice of any length"
)]
pub trait Parts<A> {
    /// The result's, which follow from the first part.
    type Element: Element;
    type Shape: Shape;
    type Role: Role;
    /// Tuples of what each part would make of those.
    type Elements;
    type Shapes;
    type Roles;

    fn joined(self, axis: A) -> Result<Tensor<Self::Element, Self::Shape, Self::Role>>;
}

#[diagnostic::on_unimplemented(
    message = "the parts must hold one element type, but they hold `{Self}`",
    label = "`cast` converts a part"
)]
pub trait OneElement {}

#[diagnostic::on_unimplemented(
    message = "the parts must have the same dimensions, but they have `{Self}`",
    label = "`with_dims` renames dimensions"
)]
pub trait OneShape {}

/// Being on the axis, it puts [`OneShape`] off until the shapes that follow from that are known.
pub trait Joins<Shapes> {}

impl<A, Shapes: OneShape> Joins<Shapes> for A {}

#[diagnostic::on_unimplemented(
    message = "the parts must have one role, but they have `{Self}`",
    label = "`with_role` changes a role"
)]
pub trait OneRole {}

/// The shape of `X` with another extent along the axis `A`.
type Resized<X, A> = <A as AxisOf<<X as AsView>::Shape>>::Resized;

/// Implements the traits for the first part with each number of those that follow.
macro_rules! tuples {
    ([$($part:ident $place:tt)*]) => {};
    ([$($part:ident $place:tt)*] $next:ident $next_place:tt $($rest:tt)*) => {
        tuples!(@one $($part $place)* $next $next_place);
        tuples!([$($part $place)* $next $next_place] $($rest)*);
    };
    (@first $part:ident) => { X };
    (@one $($part:ident $place:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl<X> OneElement for (X, $(tuples!(@first $part)),*) {}
        #[diagnostic::do_not_recommend]
        impl<X> OneShape for (X, $(tuples!(@first $part)),*) {}
        #[diagnostic::do_not_recommend]
        impl<X> OneRole for (X, $(tuples!(@first $part)),*) {}

        #[diagnostic::do_not_recommend]
        impl<A, X: AsView, $($part: AsView),*> Parts<A> for (X, $($part),*)
        where
            A: AxisOf<X::Shape> $(+ AxisOf<$part::Shape>)*,
        {
            type Element = X::Element;
            type Shape = Resized<X, A>;
            type Role = X::Role;
            type Elements = (X::Element, $($part::Element),*);
            type Shapes = (Resized<X, A>, $(Resized<$part, A>),*);
            type Roles = (X::Role, $($part::Role),*);

            fn joined(self, axis: A) -> Result<Tensor<Self::Element, Self::Shape, Self::Role>> {
                let parts = [alike(&self.0)?, $(alike(&self.$place)?),*];
                let axis = AxisOf::<X::Shape>::index(axis)?;
                join::<_, Self::Shape, _, _, _>("concat", parts.into_iter(), axis)
            }
        }
    };
}
tuples!([] X1 1 X2 2 X3 3 X4 4 X5 5 X6 6 X7 7);

/// `part` as a view of the type that the caller has found it to fit.
fn alike<E, S: Shape, R>(part: &impl AsView) -> Result<View<'_, E, S, R>> {
    let part = part.view().retyped::<E>();
    Ok(part.relaid(shaped(&part.shape.extents())?, part.offset, part.strides))
}

pub(super) fn join<'a, E: Element, Part: Shape, S: Shape, R: Role, L: Layout>(
    op: &'static str,
    parts: impl Iterator<Item = View<'a, E, Part, R, L>> + Clone,
    axis: usize,
) -> Result<Tensor<E, S, R>> {
    let invalid = |problem, fix| Error::InvalidArgument { op, problem, fix };
    let first = parts
        .clone()
        .next()
        .ok_or_else(|| invalid("there are no parts".into(), "pass at least one tensor"))?;
    let mut extents = first.shape.extents().with(axis, 0);
    for (number, part) in parts.clone().enumerate() {
        if part.device() != first.device() {
            return Err(Error::DeviceMismatch {
                kernel: op,
                first: "parts[0]",
                argument: "parts[1..]",
            });
        }
        if part.shape.extents().without(axis) != extents.without(axis) {
            let problem = format!(
                "part {number} has shape {:?}, but part 0 has {:?}",
                part.shape, first.shape
            );
            return Err(invalid(
                problem,
                "make the parts agree on every axis but the one that is joined",
            ));
        }
        extents[axis] = extents[axis].saturating_add(part.shape.extents()[axis]);
    }

    let y = Tensor::unwritten(first.device(), shaped(&extents)?)?;
    let mut start = 0;
    for part in parts {
        let extents = part.shape.extents();
        let place: View<_, Part, _> = y.view().cut(axis, start, start + extents[axis])?;
        copy(
            &Walk::merged(&extents, [&part.strides, &place.strides]),
            part,
            place,
        )?;
        start += extents[axis];
    }
    Ok(y)
}
