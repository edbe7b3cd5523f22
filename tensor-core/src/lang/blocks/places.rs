//! Where in a tensor a block can be loaded or stored.

#![allow(
    missing_docs,
    reason = "hidden; each trait's message says what it is for"
)]

use super::axes::rules;
use super::{One, Span};
use crate::shape::Idx;

/// A span or an index for each axis of the shape `S`.
#[diagnostic::on_unimplemented(
    message = "a tensor of shape `{S}` has no block at `{Self}`",
    label = "give a span or an index of each dimension of `{S}`, in that order, with at most two spans"
)]
pub trait BlockOf<S> {
    type Axes;
}

/// [`BlockOf`] as one bound, and so with one error.
#[diagnostic::on_unimplemented(
    message = "a tensor of shape `{S}` has no block at `{Self}`",
    label = "give a span or an index of each dimension of `{S}`, in that order, with at most two spans"
)]
pub trait Locates<S, Axes> {}

/// The spans so far, which a span or an index of the dimension `D` follows. After a failure the
/// next axis doesn't know its `Self`, and rustc says nothing about it.
pub trait Cut<D, Part> {
    type After;
}

/// The axes of a block with these spans. It has at least one.
pub trait Spanned {
    type Axes;
}

rules! {
    [At: BlockOf<S, Axes = Axes>, S, Axes] Locates<S, Axes>, At;

    [D, const N: usize] Cut<D, Span<D, N>>, () => After = (Span<D, N>,);
    [D, const N: usize, A] Cut<D, Span<D, N>>, (A,) => After = (A, Span<D, N>);
    [D, Before] Cut<D, Idx<D>>, Before => After = Before;
    [D, Before] Cut<D, u32>, Before => After = Before;
    [D, Before] Cut<D, usize>, Before => After = Before;
    [D, Before] Cut<D, i32>, Before => After = Before;

    [] Spanned, () => Axes = (One,);
    [A] Spanned, (A,) => Axes = Self;
    [A, B] Spanned, (A, B) => Axes = Self;

    [] BlockOf<()>, () => Axes = (One,);
    [D, const N: usize] BlockOf<(D,)>, Span<D, N> => Axes = (Self,);
}

macro_rules! tuples {
    ($($($dim:ident $part:ident $before:tt $after:ident),* => $last:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($dim, $part, $after),*> BlockOf<($($dim,)*)> for ($($part,)*)
        where
            $($before: Cut<$dim, $part, After = $after>,)*
            $last: Spanned,
        {
            type Axes = $last::Axes;
        }
    )*};
}

tuples! {
    A PA () TA => TA;
    A PA () TA, B PB TA TB => TB;
    A PA () TA, B PB TA TB, C PC TB TC => TC;
    A PA () TA, B PB TA TB, C PC TB TC, D PD TC TD => TD;
    A PA () TA, B PB TA TB, C PC TB TC, D PD TC TD, E PE TD TE => TE;
    A PA () TA, B PB TA TB, C PC TB TC, D PD TC TD, E PE TD TE, F PF TE TF => TF;
}

/// The axes of a block that fills a place with the axes `Place`. A spare `One` is dropped. After a
/// failure `Mute` is still open, which keeps rustc from suggesting this as a bound.
#[diagnostic::on_unimplemented(
    message = "expected a block with the axes `{Place}`, found `{Self}`",
    label = "a block is stored only where it has the same spans, in the same order"
)]
pub trait Fills<Place, Mute> {}

rules! {
    [A, B] Fills<(A, B), ()>, (A, B);
    [A] Fills<(A,), ()>, (A,);
    [D, const N: usize] Fills<(Span<D, N>,), ()>, (Span<D, N>, One);
    [D, const N: usize] Fills<(Span<D, N>,), ()>, (One, Span<D, N>);
    [] Fills<(One,), ()>, (One, One);
}
