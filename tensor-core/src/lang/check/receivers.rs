//! Methods that return plain values: those of `std`, and those that the host can call too.
//!
//! Only the receiver's type tells them from host functions. Its class goes into a [`Slot`], and
//! then says what the method may return and what was called.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::{Deref, Range};

use super::{
    Answers, ArrayIndex, BuiltIn, HasParts, InOrder, OfTrait, Ordered, Probe, RunsOnDevice,
    unreached,
};
use crate::lang::hidden::{Library, No};
use crate::lang::{Call, Input, Item, Steps};
use crate::shape::Idx;
use crate::tensor::Tensor;

/// Carries a type from one place in a body to another.
pub type Slot<T> = PhantomData<T>;

pub fn slot<T: ?Sized>() -> Slot<T> {
    PhantomData
}

/// A method's name: its hash, and whether kernels know it of options, numbers, slices and others. For
/// slices, 2 stands for `get` and `get_mut`, 3 for those that order the items, 4 for those that give an
/// array, and 1 for the rest; 5 is for those of `Ord`. The others are in [`super::methods`]. It holds the slots of the arguments.
pub struct Name<
    const KEY: u64,
    const OPTION: bool,
    const NUMBER: bool,
    const SLICE: u8,
    const OTHER: u8,
    Arguments,
>(pub Arguments);

/// What kind of receiver this is, for the method `Name`. `Via` keeps the impls apart.
pub trait Class<Name, Via> {
    type Is;
}

pub struct Directly;
pub struct AsItem;
pub struct Behind<Via>(PhantomData<Via>);
pub struct ByTrait<Method>(PhantomData<Method>);

/// Its method is built in, if the result is one that kernels have.
pub struct Standard;
/// Its method has this finding, whatever it returns.
pub struct Known<Finding>(PhantomData<Finding>);
/// Its method is for both sides, and this [`Answers`] for it.
pub struct Twinned<Method>(PhantomData<Method>);
/// An array or a slice, for a method that gives one of its ends as an array.
pub struct Chunking;
/// An array or a slice, for any method but `get`.
pub struct Sliced;
/// An array or a slice of `T`, for `get`.
pub struct Getting<T>(PhantomData<T>);
/// An array or a slice of `T`, for a method that orders them.
pub struct Sorting<T>(PhantomData<T>);
/// Its method must be a `#[device_fn]`, or one of the kernel language.
pub struct Other;

macro_rules! classes {
    ($([$($generics:tt)*] $ty:ty, $name:ty, $via:ty => $class:ty;)*) => {$(
        impl<const K: u64, const X: u8, Args, $($generics)*> Class<$name, $via> for $ty {
            type Is = $class;
        }
    )*};
}

classes! {
    [const O: bool, const S: u8, T: Item] T, Name<K, O, true, S, X, Args>, AsItem => Standard;
    [const O: bool, const S: u8] usize, Name<K, O, true, S, X, Args>, Directly => Standard;
    [const O: bool, const S: u8] isize, Name<K, O, true, S, X, Args>, Directly => Standard;
    [const O: bool, const S: u8] std::time::Duration, Name<K, O, true, S, X, Args>, Directly => Known<Library>;
    [const O: bool, const S: u8] char, Name<K, O, true, S, X, Args>, Directly => Standard;
    [const O: bool, const S: u8] u128, Name<K, O, true, S, X, Args>, Directly => Standard;
    [const O: bool, const S: u8] i128, Name<K, O, true, S, X, Args>, Directly => Standard;
    [const O: bool, const S: u8, D, L] Idx<D, L>, Name<K, O, true, S, X, Args>, Directly => Standard;
    [const O: bool, const S: u8, E, A, R] Tensor<E, A, R>, Name<K, O, true, S, X, Args>, Directly => Standard;
    [const O: bool, const S: u8, E, A, R, M] Input<E, A, R, M>, Name<K, O, true, S, X, Args>, Directly => Standard;
    [const N: bool, const S: u8, T] Option<T>, Name<K, true, N, S, X, Args>, Directly => Known<Library>;
    [const N: bool, const S: u8, T, E] Result<T, E>, Name<K, true, N, S, X, Args>, Directly => Known<Library>;
    [const N: bool, T] Option<T>, Name<K, false, N, 1, X, Args>, Directly => Sliced;
    [const O: bool, const N: bool, T] [T], Name<K, O, N, 1, X, Args>, Directly => Sliced;
    [const O: bool, const N: bool, T] [T], Name<K, O, N, 2, X, Args>, Directly => Getting<T>;
    [const O: bool, const N: bool, T] [T], Name<K, O, N, 3, X, Args>, Directly => Sorting<T>;
    [const O: bool, const N: bool, T] [T], Name<K, O, N, 4, X, Args>, Directly => Chunking;
    [const O: bool, const S: u8] Ordering, Name<K, O, true, S, X, Args>, Directly => Known<Library>;
}

/// A value with parts, for a method of `Ord` or `PartialOrd`.
pub struct Comparing<T>(PhantomData<T>);
pub struct AsOrdered;

impl<const K: u64, const O: bool, const N: bool, const X: u8, Args, T: HasParts + Ordered>
    Class<Name<K, O, N, 5, X, Args>, AsOrdered> for T
{
    type Is = Comparing<T>;
}

impl<T, const LEN: usize, N> Class<N, Directly> for [T; LEN]
where
    [T]: Class<N, Directly>,
{
    type Is = <[T] as Class<N, Directly>>::Is;
}

impl<T: ?Sized, N: OfTrait<Method, T>, Method> Class<N, ByTrait<Method>> for T {
    type Is = Twinned<Method>;
}

impl<T: Class<N, Via> + ?Sized, N, Via> Class<N, Behind<Via>> for &T {
    type Is = T::Is;
}

impl<T: Class<N, Via> + ?Sized, N, Via> Class<N, Behind<Via>> for &mut T {
    type Is = T::Is;
}

/// Method lookup tries a receiver that has a [`Class`] first, and any other after it.
pub struct Classified<T, Name, Via>(PhantomData<(T, Name, Via)>);
pub struct Unclassified<T, Via>(PhantomData<(T, Via)>);

pub fn classify<T, Name, Via>(_: T, _: Name) -> Classified<T, Name, Via> {
    Classified(PhantomData)
}

impl<T: Class<Name, Via>, Name, Via> Classified<T, Name, Via> {
    pub fn into_slot(&self, _: Slot<T::Is>) -> T {
        unreached()
    }
}

impl<T, Name, Via> Deref for Classified<T, Name, Via> {
    type Target = Unclassified<T, Via>;

    fn deref(&self) -> &Self::Target {
        unreached()
    }
}

impl<T> Unclassified<T, Directly> {
    pub fn into_slot(&self, _: Slot<Other>) -> T {
        unreached()
    }
}

/// The class of a receiver, whose method may give this result.
#[diagnostic::on_unimplemented(
    message = "kernels can't call this method",
    label = "this runs on the host",
    note = "if it is your own, mark it `#[device_fn]`; docs/language.md lists what is built in"
)]
pub trait Gives<Result> {
    type Output;
    type Finding;
    type Waits;
    type Varies;
}

macro_rules! results {
    ($([$($generics:tt)*] $ty:ty, $class:ty => $output:ty, $finding:ty, $waits:ty, $varies:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Gives<$ty> for $class {
            type Output = $output;
            type Finding = $finding;
            type Waits = $waits;
            type Varies = $varies;
        }
    )*};
}

results! {
    [R: RunsOnDevice] R, Other => R::Output, R::Finding, R::Waits, R::Varies;
    [R: BuiltIn] R, Standard => R::Output, R::Finding, R::Waits, R::Varies;
    [R: BuiltIn] R, Sliced => R::Output, R::Finding, R::Waits, R::Varies;
    [R, T: Ordered] R, Comparing<T> => R, InOrder<T::Alike>, No, No;
    [R, F] R, Known<F> => R, F, No, No;
    [R, M: Answers<R>] R, Twinned<M> => M::Output, M::Finding, No, No;
    ['a, T, const N: usize] Option<&'a [T; N]>, Chunking => Option<&'a [T; N]>, Library<(), N>, No, No;
    ['a, T, const N: usize] Option<(&'a [T; N], &'a [T])>, Chunking
        => Option<(&'a [T; N], &'a [T])>, Library<(), N>, No, No;
    ['a, T, const N: usize] Option<(&'a [T], &'a [T; N])>, Chunking
        => Option<(&'a [T], &'a [T; N])>, Library<(), N>, No, No;
    ['a, T] Option<&'a T>, Getting<T> => Option<&'a T>, Library, No, No;
    ['a, T] Option<&'a mut T>, Getting<T> => Option<&'a mut T>, Library, No, No;
    [T, R, F, W, V] Call<R, F, W, V>, Getting<T> => R, F, W, V;
}

impl<T: Ordered, R: BuiltIn> Gives<R> for Sorting<T> {
    type Output = R::Output;
    type Finding = InOrder<T::Alike, R::Finding>;
    type Waits = R::Waits;
    type Varies = R::Varies;
}

/// The first argument is where a receiver that is a place is classified.
pub fn call_on<R, C: Gives<R, Output = T, Finding = F, Waits = W, Varies = V>, T, F, W, V>(
    _: (),
    _: R,
    _: Slot<C>,
    _: Probe<F, W, V>,
) -> T {
    unreached()
}

/// An index or a count, as a `usize` if a slice's own method takes it. The last argument is `0`,
/// for rustc's fallback to choose by, as it does for literals.
pub fn position<C, Given, Taken>(
    _: Slot<C>,
    _: Given,
    _: impl PositionAs<C, Given, Taken>,
) -> Taken {
    unreached()
}

#[diagnostic::on_unimplemented(
    message = "expected `{Taken}`, found `{Given}`",
    label = "convert a number with `as`"
)]
pub trait PositionAs<Class, Given, Taken> {}

#[diagnostic::do_not_recommend]
impl<C, T> PositionAs<C, T, T> for i64 {}
#[diagnostic::do_not_recommend]
impl<F> PositionAs<Twinned<F>, u32, usize> for i32 {}
#[diagnostic::do_not_recommend]
impl<I: ArrayIndex> PositionAs<Sliced, I, usize> for i32 {}
#[diagnostic::do_not_recommend]
impl<I: ArrayIndex, T> PositionAs<Getting<T>, I, usize> for i32 {}
#[diagnostic::do_not_recommend]
impl<I: ArrayIndex, T> PositionAs<Sorting<T>, I, usize> for i32 {}

/// A variable that only literals have given a type. As a slice's index it is a `usize`.
pub fn settled<C: Settles<T>, T>(_: Slot<C>, value: T) -> T {
    value
}

#[diagnostic::on_unimplemented(
    message = "expected `usize`, found `{T}`",
    label = "convert a number with `as`"
)]
pub trait Settles<T> {}

impl Settles<u32> for Sliced {}
impl<Item> Settles<u32> for Getting<Item> {}
impl<Item> Settles<u32> for Sorting<Item> {}
impl<T> Settles<T> for Standard {}
impl<T, F> Settles<T> for Known<F> {}
impl<T, F> Settles<T> for Twinned<F> {}
impl<T> Settles<T> for Other {}
impl<T> Settles<T> for Chunking {}
impl<T, Whole> Settles<T> for Comparing<Whole> {}

/// A range of positions, as a slice's own methods take it.
pub fn positions(_: Steps<impl ArrayIndex>) -> Range<usize> {
    unreached()
}
