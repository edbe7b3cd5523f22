//! Indexing. `x[i]` becomes `x[at(i)]`, which keeps rustc's own rules for places.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::{Probe, unreached};
use crate::lang::hidden::{No, Typed, Yes};
use crate::lang::{Item, Line, Scatter, SharedSlice, Tile};
use crate::shape::index::IndexOf;
use crate::shape::{Idx, Shape};
use crate::tensor::Tensor;

/// An index into something that takes indices of `Kind`, and whose items vary or don't.
pub struct At<Kind, Varies>(PhantomData<(Kind, Varies)>);

/// The kind of index that a tensor takes.
pub struct Axes<S, L>(PhantomData<(S, L)>);

/// The kind of index that an array or a line takes.
pub struct Position;

/// An index of `Kind`. Its own message never shows, because the bound on each impl fails first.
pub trait Indexes<Kind> {}

impl<I: IndexOf<S, L>, S, L> Indexes<Axes<S, L>> for I {}
impl<I: ArrayIndex> Indexes<Position> for I {}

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

pub fn at<Kind, Varies, I: Indexes<Kind>>(_: I, _: Probe<Typed<()>, No, Varies>) -> At<Kind, Varies> {
    unreached()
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

indexable! {
    [E: Item, S: Shape] Tensor<E, S> => E by Axes<S, E::Lanes>, varies: No;
    [E: Item, S: Shape] Tile<E, S> => E by Axes<S, E::Lanes>, varies: Yes, writable;
    [E: Item, S: Shape] Scatter<E, S> => E by Axes<S, E::Lanes>, varies: Yes, writable;
    [T] SharedSlice<T> => T by Position, varies: Yes, writable;
    [T] [T] => T by Position, varies: No, writable;
    [T, const L: usize] Line<T, L> => T by Position, varies: No, writable;
}
