//! Indexing. `x[i]` becomes `x[at(i)]`, which keeps rustc's own rules for places.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::{Probe, unreached};
use crate::gate::{Check, Impossible, Never, Pass};
use crate::lang::hidden::{No, Typed, Yes};
use crate::lang::memory::Held;
use crate::lang::{Line, Scatter, SharedSlice, Tile};
use crate::shape::index::IndexOf;
use crate::shape::{Dim, Idx, Shape};
use crate::tensor::Tensor;

/// An index into something that takes indices of `Kind`, and whose items vary or don't.
pub struct At<Kind, Varies>(PhantomData<(Kind, Varies)>);

/// The kind of index that a tensor takes.
pub struct Axes<S, L>(PhantomData<(S, L)>);

/// The kind of index that an array or a line takes.
pub struct Position;

/// A kind of index. Its rule is unknown until it is, so what is indexed settles it, never the index.
pub trait Kind {
    type Rule;
    type Shape;
    type Lanes;
    type Finding;
}

impl<S, L> Kind for Axes<S, L> {
    type Rule = Check;
    type Shape = S;
    type Lanes = L;
    type Finding = Typed<()>;
}

impl Kind for Position {
    type Rule = Self;
    type Shape = ();
    type Lanes = ();
    type Finding = Typed<()>;
}

/// The kind of index that a user's `Index<I>` takes, which has this finding.
pub struct OwnIndex<I, Finding>(PhantomData<(I, Finding)>);

impl<I, Finding> Kind for OwnIndex<I, Finding> {
    type Rule = OwnIndex<I, ()>;
    type Shape = ();
    type Lanes = ();
    type Finding = Finding;
}

impl<I> Takes<I, (), (), Pass> for OwnIndex<I, ()> {}

impl<I: ArrayIndex> Takes<I, (), (), Pass> for Position {}

#[diagnostic::on_unimplemented(
    message = "a tensor of shape `{S}` can't be indexed by `{I}`",
    label = "give one index for each axis of `{S}`, in that order, as in `x[(i, j)]`",
    note = "an index is a plain integer, or an `Idx` of the axis's own dimension and line size; \
            `i as u32` makes a plain integer of a float or an `Idx`"
)]
pub trait Takes<I, S, L, Gate> {}

#[diagnostic::do_not_recommend]
impl<I: IndexOf<S, L>, S, L> Takes<I, S, L, Pass> for Check {}
// A failure leaves the gate unknown, so rustc doesn't suggest this trait as a `where` clause.
#[diagnostic::do_not_recommend]
impl<I, S, L> Takes<I, S, L, Never> for Check where (I,): Impossible {}

#[diagnostic::on_unimplemented(
    message = "an array or line can't be indexed by `{Self}`",
    label = "expected one integer"
)]
pub trait ArrayIndex {}

#[diagnostic::do_not_recommend]
impl ArrayIndex for u32 {}
#[diagnostic::do_not_recommend]
impl ArrayIndex for i32 {}
#[diagnostic::do_not_recommend]
impl ArrayIndex for usize {}
#[diagnostic::do_not_recommend]
impl<D, L> ArrayIndex for Idx<D, L> {}

pub fn at<I, K: Kind, Varies, Gate>(_: I, _: Probe<K::Finding, No, Varies>) -> At<K, Varies>
where
    K::Rule: Takes<I, K::Shape, K::Lanes, Gate>,
{
    unreached()
}

/// A range of indices into something whose items vary or don't.
pub struct Between<Varies>(PhantomData<Varies>);

pub fn between<Varies>(
    _: impl ArrayIndex,
    _: impl ArrayIndex,
    _: Probe<Typed<()>, No, Varies>,
) -> Between<Varies> {
    unreached()
}

macro_rules! sliceable {
    ($($ty:ty, varies: $varies:ty;)*) => {$(
        #[doc(hidden)]
        impl<T> Index<Between<$varies>> for $ty {
            type Output = [T];

            fn index(&self, _: Between<$varies>) -> &[T] {
                unreached()
            }
        }

        #[doc(hidden)]
        impl<T> IndexMut<Between<$varies>> for $ty {
            fn index_mut(&mut self, _: Between<$varies>) -> &mut [T] {
                unreached()
            }
        }
    )*};
}

sliceable! {
    [T], varies: No;
    SharedSlice<T>, varies: Yes;
}

#[doc(hidden)]
impl<E: Held, D: Dim, R> Index<Between<No>> for Tensor<E, (D,), R> {
    type Output = [E];

    fn index(&self, _: Between<No>) -> &[E] {
        unreached()
    }
}

macro_rules! indexable {
    ($([$($generics:tt)*] $ty:ty => $item:ident by $kind:ty, varies: $varies:ty $(, $writable:ident)?;)*) => {$(
        #[doc(hidden)]
        impl<$($generics)*> Index<At<$kind, $varies>> for $ty {
            type Output = $item;

            fn index(&self, _: At<$kind, $varies>) -> &$item {
                unreached()
            }
        }

        indexable!(@write $($writable)? [$($generics)*] $ty => $item, At<$kind, $varies>);
    )*};
    (@write [$($generics:tt)*] $($rest:tt)*) => {};
    (@write writable [$($generics:tt)*] $ty:ty => $item:ident, $at:ty) => {
        #[doc(hidden)]
        impl<$($generics)*> IndexMut<$at> for $ty {
            fn index_mut(&mut self, _: $at) -> &mut $item {
                unreached()
            }
        }
    };
}

/// An index that comes from a body. Host code has tensors too, and tries others.
#[diagnostic::on_unimplemented(
    message = "a tensor can be indexed only inside a kernel",
    label = "its elements are on a device; `.to_vec()?` copies them here, in row-major order"
)]
pub trait FromKernel<Kind> {}

#[diagnostic::do_not_recommend]
impl<Kind> FromKernel<Kind> for At<Kind, No> {}

#[doc(hidden)]
impl<E: Held, S: Shape, R, I: FromKernel<Axes<S, E::Lanes>>> Index<I> for Tensor<E, S, R> {
    type Output = E;

    fn index(&self, _: I) -> &E {
        unreached()
    }
}

indexable! {
    [E: Held, S: Shape] Tile<E, S> => E by Axes<S, E::Lanes>, varies: Yes, writable;
    [E: Held, S: Shape] Scatter<E, S> => E by Axes<S, E::Lanes>, varies: Yes, writable;
    [T] SharedSlice<T> => T by Position, varies: Yes, writable;
    [T] [T] => T by Position, varies: No, writable;
    [T, const L: usize] Line<T, L> => T by Position, varies: No, writable;
}
