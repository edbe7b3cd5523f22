//! Iterators that keep their own types: the user's, and ranges from the host.
//!
//! A body calls `std`'s method on one, and the result becomes a kernel's iterator.

use std::marker::PhantomData;
use std::ops::{Deref, Range, RangeInclusive};

use super::{Class, Directly, Gives, InOrder, Known, Name, Ordered, Probe, Sliced, unreached};
use crate::lang::hidden::{Finding, Findings, Intrinsic, Library, No};
use crate::lang::{DeviceValue, Steps};

/// What the last parameter of a [`Name`] says that the method is.
pub mod methods {
    pub const ADAPTOR: u8 = 1;
    pub const CONSUMER: u8 = 2;
    /// `sum` or `product`.
    pub const TOTAL: u8 = 3;
    /// `min` or `max`.
    pub const EXTREME: u8 = 4;
    /// Of ranges and of text.
    pub const OF_BOTH: u8 = 5;
    pub const OF_RANGES: u8 = 6;
    pub const OF_TEXT: u8 = 7;
}
use methods::*;

/// `#[device_fn]` implements this beside `Iterator`.
pub trait OwnIterator {
    /// The finding of its `next`.
    type Next;
}

impl<T> OwnIterator for Range<T> {
    type Next = Library;
}

impl<T> OwnIterator for RangeInclusive<T> {
    type Next = Library;
}

/// The class of such an iterator, for a method of this kind.
pub struct Iterating<Next, const KIND: u8>(PhantomData<Next>);
pub struct AsIterator;

macro_rules! classes {
    ($([$($generics:tt)*] $ty:ty, $kind:ident, $via:ty => $class:ty;)*) => {$(
        impl<const K: u64, const O: bool, const N: bool, const S: u8, Args, $($generics)*> Class<Name<K, O, N, S, $kind, Args>, $via> for $ty {
            type Is = $class;
        }
    )*};
}

classes! {
    [T: OwnIterator] T, ADAPTOR, AsIterator => Iterating<T::Next, ADAPTOR>;
    [T: OwnIterator] T, CONSUMER, AsIterator => Iterating<T::Next, CONSUMER>;
    [T: OwnIterator] T, TOTAL, AsIterator => Iterating<T::Next, TOTAL>;
    [T: OwnIterator] T, EXTREME, AsIterator => Iterating<T::Next, EXTREME>;
    [T] Range<T>, OF_BOTH, Directly => Known<Library>;
    [T] Range<T>, OF_RANGES, Directly => Known<Library>;
    [T] RangeInclusive<T>, OF_BOTH, Directly => Known<Library>;
    [T] RangeInclusive<T>, OF_RANGES, Directly => Known<Library>;
    [] str, OF_BOTH, Directly => Sliced;
    [] str, OF_TEXT, Directly => Sliced;
}

macro_rules! results {
    ($([$($generics:tt)*] $kind:ident, $ty:ty => $output:ty, $total:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<Next, $($generics)*> Gives<$ty> for Iterating<Next, $kind> {
            type Output = $output;
            type Finding = Through<Next, $total>;
            type Waits = No;
            type Varies = No;
        }
    )*};
}

results! {
    [R: Iterator] ADAPTOR, R => Steps<R::Item>, ();
    [R] CONSUMER, R => R, ();
    [R] TOTAL, R => R, R;
}

#[diagnostic::do_not_recommend]
impl<Next, T: Ordered> Gives<Option<T>> for Iterating<Next, EXTREME> {
    type Output = Option<T>;
    type Finding = InOrder<T::Alike, Through<Next, ()>>;
    type Waits = No;
    type Varies = No;
}

/// The finding of a method of an iterator that has this `next`.
pub struct Through<Next, Total>(PhantomData<(Next, Total)>);

impl<Next: Findings, Total: DeviceValue> Findings for Through<Next, Total> {
    fn collect(findings: &mut Vec<Finding>) {
        Next::collect(findings);
        let finding = match findings.pop() {
            Some(Finding::Helper(next)) => Finding::Iterating(next, Total::__form()),
            _ => Finding::Library(Intrinsic {
                form: Some(Total::__form()),
                ..Intrinsic::default()
            }),
        };
        findings.push(finding);
    }
}

/// What a `for` loop goes over. Method lookup tries an iterator of the user's first.
pub struct Iterable<T>(PhantomData<T>);
pub struct BorrowedIterable<T>(PhantomData<T>);
pub struct AnyIterable<T>(PhantomData<T>);

pub fn iterable<T>(_: T) -> Iterable<T> {
    unreached()
}

impl<T: OwnIterator> Iterable<T> {
    pub fn get(&self, _: Probe<T::Next>) -> T {
        unreached()
    }
}

impl<'a, T: OwnIterator> BorrowedIterable<&'a mut T> {
    pub fn get(&self, _: Probe<T::Next>) -> &'a mut T {
        unreached()
    }
}

impl<T> AnyIterable<T> {
    pub fn get(&self, _: Probe<Library>) -> T {
        unreached()
    }
}

impl<T> Deref for Iterable<T> {
    type Target = BorrowedIterable<T>;

    fn deref(&self) -> &Self::Target {
        unreached()
    }
}

impl<T> Deref for BorrowedIterable<T> {
    type Target = AnyIterable<T>;

    fn deref(&self) -> &Self::Target {
        unreached()
    }
}
