//! The axes of blocks, and the rules for which may meet.

#![allow(
    missing_docs,
    reason = "hidden; each trait's message says what it is for"
)]

use super::{Block, One, Span};
use crate::gate::{Impossible, Never};
use crate::shape::Idx;

/// One axis of a [`Block`](super::Block): a [`Span`], or [`One`].
///
/// A `#[device_fn]` needn't state this bound for an axis of its parameters that has no other. An
/// `impl` block must.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an axis of a block",
    label = "expected a `Span` or `One`"
)]
pub trait BlockAxis:
    Copy + Meets<Self, Both = Self> + Meets<One, Both = Self> + Takes<Self> + Takes<One>
{
    /// The dimension that its indices have.
    type Dim;
}

#[diagnostic::do_not_recommend]
impl<D, const SIZE: usize> BlockAxis for Span<D, SIZE> {
    type Dim = D;
}

#[diagnostic::do_not_recommend]
impl BlockAxis for One {
    type Dim = Self;
}

/// All axes of a [`Block`](super::Block): a tuple of one [`BlockAxis`] or two.
#[diagnostic::on_unimplemented(
    message = "a block can't have the axes `{Self}`",
    label = "expected a tuple of one or two, each a `Span` or `One`"
)]
pub trait BlockAxes: Copy + AsAxes<Axes = Self> + Joins<Self, Both = Self> + Absorbs<Self> {
    /// A typed index for each axis.
    type Indices;
    /// The axes after `transpose`.
    type Transposed;
    #[doc(hidden)]
    type First;
    #[doc(hidden)]
    type Last;
    /// The axes of `self.dot(other)`.
    #[doc(hidden)]
    type Times<Other: BlockAxes>;
    /// Those of its product with a left factor that has the rows `A`.
    #[doc(hidden)]
    type Under<A>;
    /// Those of its product with a left factor of one axis.
    #[doc(hidden)]
    type UnderRow;
}

#[diagnostic::do_not_recommend]
impl<A: BlockAxis> BlockAxes for (A,) {
    type Indices = (Idx<A::Dim>,);
    type Transposed = (A, One);
    type First = A;
    type Last = A;
    type Times<Other: BlockAxes> = Other::UnderRow;
    type Under<Rows> = (Rows,);
    type UnderRow = (One,);
}

#[diagnostic::do_not_recommend]
impl<A: BlockAxis, B: BlockAxis> BlockAxes for (A, B) {
    type Indices = (Idx<A::Dim>, Idx<B::Dim>);
    type Transposed = (B, A);
    type First = A;
    type Last = B;
    type Times<Other: BlockAxes> = Other::Under<A>;
    type Under<Rows> = (Rows, B);
    type UnderRow = (B,);
}

/// Two axes in one operation.
pub trait Meets<Other> {
    type Both;
}

impl<D, const SIZE: usize> Meets<Self> for Span<D, SIZE> {
    type Both = Self;
}

impl<D, const SIZE: usize> Meets<One> for Span<D, SIZE> {
    type Both = Self;
}

impl<Other> Meets<Other> for One {
    type Both = Other;
}

/// As [`Meets`], where `Self` must stay as it is.
pub trait Takes<Other> {}

impl<D, const SIZE: usize> Takes<Self> for Span<D, SIZE> {}
impl<D, const SIZE: usize> Takes<One> for Span<D, SIZE> {}
impl Takes<Self> for One {}

#[diagnostic::on_unimplemented(
    message = "a block with the axes `{Self}` can't meet one with `{Other}`",
    label = "on each axis both need the same span, of the same size, or one needs `One`",
    note = "if one of them has a single axis, it counts as a row; `transpose()` makes it a column"
)]
pub trait Joins<Other> {
    type Both;
}

#[diagnostic::on_unimplemented(
    message = "a block with the axes `{Self}` can't be updated by one with `{Other}`",
    label = "each axis on the right must be the same span, of the same size, or `One`"
)]
pub trait Absorbs<Other> {}

#[diagnostic::on_unimplemented(
    message = "a block with the axes `{Self}` has no axis {AXIS}",
    label = "axes count from 0, or from -1 for the last"
)]
pub trait Along<const AXIS: i32> {
    type Reduced;
}

macro_rules! rules {
    ($([$($generics:tt)*] $rule:ty, $axes:ty $(=> $name:ident = $result:ty)?;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $rule for $axes {
            $(type $name = $result;)?
        }
    )*};
}

rules! {
    [A: Meets<C>, C] Joins<(C,)>, (A,) => Both = (A::Both,);
    [A: Meets<D>, C, D] Joins<(C, D)>, (A,) => Both = (C, A::Both);
    [A, B: Meets<D>, D] Joins<(D,)>, (A, B) => Both = (A, B::Both);
    [A: Meets<C>, B: Meets<D>, C, D] Joins<(C, D)>, (A, B) => Both = (A::Both, B::Both);

    [A: Takes<C>, C] Absorbs<(C,)>, (A,);
    [A, B: Takes<D>, D] Absorbs<(D,)>, (A, B);
    [A: Takes<C>, B: Takes<D>, C, D] Absorbs<(C, D)>, (A, B);

    [A] Along<0>, (A,) => Reduced = (One,);
    [A] Along<-1>, (A,) => Reduced = (One,);
    [A, B] Along<0>, (A, B) => Reduced = (One, B);
    [A, B] Along<-2>, (A, B) => Reduced = (One, B);
    [A, B] Along<1>, (A, B) => Reduced = (A, One);
    [A, B] Along<-1>, (A, B) => Reduced = (A, One);
}

/// The first axis of a right factor. The product's axes pass through this, so that a failure leaves
/// them open and causes no other.
#[diagnostic::on_unimplemented(
    message = "`dot` would sum the left block's `{Left}` with the right block's `{Self}`",
    label = "the left's last axis and the right's first must be the same span; is a `transpose()` missing?"
)]
pub trait SumsWith<Left, Product> {
    type Product;
}

#[diagnostic::on_unimplemented(
    message = "expected elements of type `{Self}`, found `{Found}`",
    label = "convert a block with `.cast::<{Self}>()`, or a number with `as`"
)]
pub trait SameElement<Found> {}

/// An argument that is a block of `E`. If its type were spelt out, rustc would infer the axes from
/// what is expected, and report a mismatch in its own words.
#[diagnostic::on_unimplemented(
    message = "expected a block of `{E}`, found `{Self}`",
    label = "convert a block with `.cast::<{E}>()`, or make one from a number with `Block::full`"
)]
pub trait Holds<E> {
    type Axes;
}

/// What `full` and `from_fn` take as axes.
#[diagnostic::on_unimplemented(
    message = "a block can't have the axes `{Self}`",
    label = "expected a tuple of one or two, each a `Span` or `One`"
)]
pub trait AsAxes {
    type Axes;
}

rules! {
    [T, Product] SumsWith<T, Product>, T => Product = Product;
    [T] SameElement<T>, T;
    [E, Axes] Holds<E>, Block<E, Axes> => Axes = Axes;

    [A: BlockAxis] AsAxes, (A,) => Axes = Self;
    [A: BlockAxis, B: BlockAxis] AsAxes, (A, B) => Axes = Self;
    [D, const N: usize] AsAxes, Span<D, N> => Axes = (Self,);
}

// The impls below never apply. rustc would explain a lone impl at length.
#[diagnostic::do_not_recommend]
impl<T, Product> SumsWith<Never, Product> for [T; 0]
where
    [T; 0]: Impossible,
{
    type Product = Never;
}

#[diagnostic::do_not_recommend]
impl<T> SameElement<Never> for [T; 0] where [T; 0]: Impossible {}

#[diagnostic::do_not_recommend]
impl<E, Axes> Holds<Never> for Block<E, Axes>
where
    Self: Impossible,
{
    type Axes = Never;
}

pub(super) use rules;
