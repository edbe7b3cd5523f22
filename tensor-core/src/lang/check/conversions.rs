//! Typed indices as plain numbers, and other choices that method lookup makes by a value's type.

use std::marker::PhantomData;
use std::ops::Deref;

use super::{Unchanged, unreached};
use crate::lang::Steps;
use crate::shape::Idx;

/// Makes a plain number of an operand that may be a typed index; any other type stays as it is.
pub fn operand<T>(_: T) -> Operand<T> {
    unreached()
}

/// As [`operand`], without moving it.
pub fn borrowed_operand<T>(_: &T) -> Operand<T> {
    unreached()
}

/// Method lookup tries a typed index first, and any other type after it.
pub struct Operand<T>(Unchanged<T>);

impl<D, L> Operand<Idx<D, L>> {
    pub fn get(&self) -> u32 {
        unreached()
    }

    /// The index itself where one is expected, and otherwise a plain number. The argument is `0`,
    /// for rustc's fallback to choose by, as it does for literals.
    pub fn as_expected<T>(&self, _: impl IndexAs<Idx<D, L>, T>) -> T {
        unreached()
    }

    /// As [`Self::as_expected`], but it stays an index where either would do.
    pub fn as_wanted<T>(&self, _: impl Wanted<Idx<D, L>, T>) -> T {
        unreached()
    }
}

#[diagnostic::on_unimplemented(
    message = "expected `{T}`, found `{Found}`",
    label = "convert a number with `as`"
)]
pub trait Wanted<Found, T> {}

#[diagnostic::do_not_recommend]
impl<T> Wanted<T, T> for i32 {}
#[diagnostic::do_not_recommend]
impl<D, L> Wanted<Idx<D, L>, u32> for i64 {}
#[diagnostic::do_not_recommend]
impl<D, L> Wanted<Idx<D, L>, usize> for i64 {}

#[diagnostic::on_unimplemented(
    message = "expected `{T}`, found `{Index}`",
    label = "convert an index with `as`"
)]
pub trait IndexAs<Index, T> {}

#[diagnostic::do_not_recommend]
impl<Index> IndexAs<Index, u32> for i32 {}
#[diagnostic::do_not_recommend]
impl<Index> IndexAs<Index, Index> for i64 {}

impl<T> Unchanged<T> {
    pub fn as_wanted(&self, _: i32) -> T {
        unreached()
    }

    pub fn as_expected(&self, _: i32) -> T {
        unreached()
    }
}

impl<T> Deref for Operand<T> {
    type Target = Unchanged<T>;

    fn deref(&self) -> &Unchanged<T> {
        &self.0
    }
}

/// Makes plain numbers of a tuple of typed indices, or of one; any other type stays as it is.
pub struct Plain<T>(Operand<T>);

pub fn plain<T>(_: T) -> Plain<T> {
    unreached()
}

impl<D, E, L, M> Plain<(Idx<D, L>, Idx<E, M>)> {
    pub fn get(&self) -> (u32, u32) {
        unreached()
    }
}

impl<D, E, F, L, M, N> Plain<(Idx<D, L>, Idx<E, M>, Idx<F, N>)> {
    pub fn get(&self) -> (u32, u32, u32) {
        unreached()
    }
}

impl<T> Deref for Plain<T> {
    type Target = Operand<T>;

    fn deref(&self) -> &Operand<T> {
        &self.0
    }
}

/// What kernels loop over.
pub trait Iterates {}

impl<T> Iterates for Steps<T> {}

/// Stands for the receiver of a method such as `collect`. The macro gives it a `get` that is an error
/// if `T` [`Iterates`].
pub struct Adapted<T>(Unchanged<T>);

pub fn adapted<T>(_: T) -> Adapted<T> {
    unreached()
}

impl<T> Deref for Adapted<T> {
    type Target = Unchanged<T>;

    fn deref(&self) -> &Unchanged<T> {
        &self.0
    }
}

/// The items of an array. Method lookup tries items of one type first.
pub struct Among<A, B, C, D>(PhantomData<(A, B, C, D)>);
pub struct AsTheyAre;
pub struct AsNumbers;

pub fn among<A, B, C, D>(_: &A, _: &B, _: &C, _: &D) -> Among<A, B, C, D> {
    unreached()
}

impl<T> Among<T, T, T, T> {
    pub fn choose(&self) -> AsTheyAre {
        AsTheyAre
    }
}

impl<A, B, C, D> Deref for Among<A, B, C, D> {
    type Target = AsNumbers;

    fn deref(&self) -> &AsNumbers {
        &AsNumbers
    }
}

impl AsTheyAre {
    pub fn of<T>(&self, _: T) -> Unchanged<T> {
        unreached()
    }
}

impl AsNumbers {
    pub fn choose(&self) -> Self {
        Self
    }

    pub fn of<T>(&self, _: T) -> Operand<T> {
        unreached()
    }
}

/// A variable that indexes an array, whose type may still be open. Rust would have made it a `usize`.
pub struct Subscript<T>(Unchanged<T>);

pub fn subscript<T>(_: T) -> Subscript<T> {
    unreached()
}

impl Subscript<u32> {
    pub fn get(&self) -> u32 {
        unreached()
    }
}

impl<T> Deref for Subscript<T> {
    type Target = Unchanged<T>;

    fn deref(&self) -> &Unchanged<T> {
        &self.0
    }
}
