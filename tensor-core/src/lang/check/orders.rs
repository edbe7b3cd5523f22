//! The types that kernels can order. An `impl Ord` is the host's, so a user's type is not among them.

use std::cmp::Reverse;

use super::{Probe, unreached};
use crate::element::Element;
use crate::lang::hidden::Library;
use crate::shape::Idx;

#[diagnostic::on_unimplemented(
    message = "kernels can't put values of `{Self}` in order",
    label = "expected numbers, or tuples or arrays of them",
    note = "use the `_by_key` form with such a key, or the `_by` form"
)]
pub trait Ordered {}

#[diagnostic::on_unimplemented(
    message = "kernels can't put keys of type `{Self}` in order",
    label = "expected a number, a tuple or an array of them, or a `Reverse` of one"
)]
pub trait SortKey {
    /// The key's tuples, with `bool` for a part that is reversed and `()` for any other.
    type Plan;
}

macro_rules! ordered {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Ordered for $ty {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> SortKey for $ty {
            type Plan = ();
        }
    )*};
}

ordered! {
    [T: Element] T;
    [] usize;
    [] f64;
    [D, L] Idx<D, L>;
    // One impl for every reference would overlap with that for elements.
    [] &i8; [] &i16; [] &i32; [] &i64; [] &u8; [] &u16; [] &u32; [] &u64; [] &usize; [] &bool;
    [A: Ordered, B: Ordered] &(A, B);
    [A: Ordered, B: Ordered, C: Ordered] &(A, B, C);
    [T: Ordered, const N: usize] &[T; N];
    [T: Ordered, const N: usize] [T; N];
}

#[diagnostic::do_not_recommend]
impl<T: Ordered> SortKey for Reverse<T> {
    type Plan = bool;
}

macro_rules! tuples {
    ($($($part:ident)*;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($part: Ordered),*> Ordered for ($($part,)*) {}
        #[diagnostic::do_not_recommend]
        impl<$($part: SortKey),*> SortKey for ($($part,)*) {
            type Plan = ($($part::Plan,)*);
        }
    )*};
}

tuples!(A; A B; A B C; A B C D;);

/// What the closure of a `_by_key` method gives.
pub fn sort_key<K: SortKey<Plan = P>, P>(_: K, _: Probe<Library<P>>) -> K {
    unreached()
}
