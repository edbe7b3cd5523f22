//! Values that pass between a body's own types and the host's: `u32` and `usize`, `i32` and
//! `isize`, and the two kinds of range.
//!
//! A field, a constant table and a method for both sides keep the host's types. The last argument of
//! each function is `0`, so that rustc's fallback leaves a type as it is where either would do.

use std::iter::Empty;
use std::marker::PhantomData;
use std::ops::{Deref, Range, RangeInclusive};

use super::{Compares, Counts, Slot, Twinned, unreached};
use crate::element::Element;
use crate::lang::Steps;
use crate::shape::Idx;

#[diagnostic::on_unimplemented(
    message = "expected `{Taken}`, found `{Given}`",
    label = "convert a number with `as`"
)]
pub trait PassesAs<Class, Given, Taken> {}

#[diagnostic::do_not_recommend]
impl<C, T> PassesAs<C, T, T> for i32 {}
#[diagnostic::do_not_recommend]
impl<C, D, L> PassesAs<C, Idx<D, L>, usize> for i64 {}
#[diagnostic::do_not_recommend]
impl<C, D, L> PassesAs<C, Idx<D, L>, u32> for i64 {}
#[diagnostic::do_not_recommend]
impl<C, D, E, L, M> PassesAs<C, (Idx<D, L>, Idx<E, M>), (u32, u32)> for i64 {}
#[diagnostic::do_not_recommend]
impl<C, D, E, F, L, M, N> PassesAs<C, (Idx<D, L>, Idx<E, M>, Idx<F, N>), (u32, u32, u32)> for i64 {}

macro_rules! widths {
    ($($host:ty => $own:ty),*) => {$(
        widths! { @ both:
            [] $host => $own;
            [const N: usize] [$host; N] => [$own; N];
            [] ($host, $host) => ($own, $own);
        }
        widths! { @ one:
            [const N: usize, const M: usize] [[$host; N]; M] => [[$own; N]; M];
            [const N: usize] [($host, $host); N] => [($own, $own); N];
            [] Option<$host> => Option<$own>;
            ['a] &'a [$host] => &'a [$own];
            ['a, const N: usize] &'a [$host; N] => &'a [$own; N];
            ['a, const N: usize] &'a [$host; N] => &'a [$own];
            ['a, const N: usize] &'a [$host; N] => &'a [$host];
            ['a, const N: usize] &'a [($host, $host); N] => &'a [($own, $own); N];
            ['a, const N: usize] &'a [($host, $host); N] => &'a [($own, $own)];
            ['a, const N: usize] &'a [($host, $host); N] => &'a [($host, $host)];
        }
    )*};
    (@ both: $([$($generics:tt)*] $host:ty => $own:ty;)*) => {$(
        widths!(@ one: [$($generics)*] $host => $own;);
        #[diagnostic::do_not_recommend]
        impl<C, $($generics)*> PassesAs<C, $own, $host> for i64 {}
    )*};
    (@ one: $([$($lifetime:lifetime)? $(,)? $(const $length:ident: usize),*] $host:ty => $own:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($lifetime,)? C, $(const $length: usize),*> PassesAs<C, $host, $own> for i64 {}
    )*};
}
widths!(usize => u32, isize => i32);

#[diagnostic::do_not_recommend]
impl<M, T> PassesAs<Twinned<M>, Steps<T>, Empty<T>> for i64 {}
#[diagnostic::do_not_recommend]
impl<M> PassesAs<Twinned<M>, Steps<u32>, Empty<usize>> for i64 {}

/// Puts the type that rustc expects of `value` into the slot, before `value` is checked.
pub fn expected<Given, Taken>(_: Slot<(Given, Taken)>, value: Taken) -> Taken {
    value
}

/// A value for a callee of class `C`, or for a place. `_settled` is a call of [`Settle::now`].
/// `Taken` is not `Wanted`, since a reference is coerced from one to the other.
pub fn passed<C, Given, Wanted, Taken>(
    _: Slot<C>,
    _: Slot<(Given, Wanted)>,
    _: Given,
    _settled: (),
    _: impl PassesAs<C, Given, Taken>,
) -> Taken {
    unreached()
}

/// As [`passed`], without moving what may be a `&mut`.
pub fn passed_from<C, Given, Wanted, Taken>(
    _: Slot<C>,
    _: Slot<(Given, Wanted)>,
    _: &Given,
    _settled: (),
    _: impl PassesAs<C, Given, Taken>,
) -> Taken {
    unreached()
}

/// A field's value. Method lookup leaves an open type open, and then tries the host's integers.
pub struct OfField<T, const TRIAL: u8>(PhantomData<T>);

pub fn of_field<T>(_: &T) -> OfField<T, 0> {
    unreached()
}

macro_rules! fields {
    ($($trial:literal [$($generics:tt)*] $given:ty => $own:ty;)*) => {$(
        impl<$($generics)*> OfField<$given, $trial> {
            pub fn get(&self) -> $own {
                unreached()
            }
        }

        impl<T> Deref for OfField<T, $trial> {
            type Target = OfField<T, { $trial + 1 }>;

            fn deref(&self) -> &Self::Target {
                unreached()
            }
        }
    )*};
}

fields! {
    0 [T: Element] T => T;
    1 [] usize => u32;
    2 [] isize => i32;
    3 [T] T => T;
}

/// Method lookup on this makes the two types agree if they can, so inference goes as in plain Rust.
pub struct Settle<Class, Given, Wanted, const TRIAL: u8>(PhantomData<(Class, Given, Wanted)>);

pub fn settle<C, Given, Wanted>(
    _: Slot<C>,
    _: Slot<(Given, Wanted)>,
) -> Settle<C, Given, Wanted, 0> {
    unreached()
}

macro_rules! in_turn {
    ($($trial:literal [$($generics:tt)*] $class:ty, $given:ty => $wanted:ty;)*) => {$(
        impl<$($generics)*> Settle<$class, $given, $wanted, $trial> {
            pub fn now(&self) {}
        }

        impl<C, Given, Wanted> Deref for Settle<C, Given, Wanted, $trial> {
            type Target = Settle<C, Given, Wanted, { $trial + 1 }>;

            fn deref(&self) -> &Self::Target {
                unreached()
            }
        }
    )*};
}

in_turn! {
    // The host's method wants one of `std`'s iterators, whose items its own bound settles.
    0 [M, Own, Host] Twinned<M>, Steps<Own> => Empty<Host>;
    1 [C, T] C, T => T;
    2 ['a, 'b, C, T, const N: usize] C, &'a [T; N] => &'b [T];
    3 [C, Given, Wanted] C, Given => Wanted;
}

#[diagnostic::on_unimplemented(
    message = "expected `{Taken}`, found a range of `{T}`",
    label = "`a..b` is a `Range`, and `a..=b` a `RangeInclusive`"
)]
pub trait RangeAs<T, const INCLUSIVE: bool, Taken> {}

#[diagnostic::do_not_recommend]
impl<T: Counts, const INCLUSIVE: bool> RangeAs<T, INCLUSIVE, Steps<T>> for i32 {}

macro_rules! ranges {
    ($($range:ident $inclusive:literal),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Compares> RangeAs<T, $inclusive, $range<T>> for i64 {}
        #[diagnostic::do_not_recommend]
        impl RangeAs<u32, $inclusive, $range<usize>> for i64 {}
    )*};
}
ranges!(Range false, RangeInclusive true);

/// A range that is written as an argument or as a field.
pub fn range_as<const INCLUSIVE: bool, T, Taken>(
    _: T,
    _: T,
    _: impl RangeAs<T, INCLUSIVE, Taken>,
) -> Taken {
    unreached()
}
