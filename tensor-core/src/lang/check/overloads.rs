//! Finds what an operator means for the types on its two sides.
//!
//! A trait with an impl for each meaning would leave `2.0 * x` undecided, since the literal's type
//! is open. Method lookup tries the meanings in turn instead, and takes the first that may apply.
//! Last comes [`Operands`], which gives the error.

use std::marker::PhantomData;
use std::ops::{Deref, Range, RangeInclusive};

use super::{
    Compares, Computes, Counts, HasBits, InOrder, Negates, NumberOnRight, Operands, Ordered, Probe,
    ShiftCount, Shifts, probe, unreached,
};
use crate::element::Element;
use crate::gate::Check;
use crate::lang::hidden::{Findings, Library};
use crate::lang::{Item, Line, Steps};
use crate::shape::Idx;

/// An operator on numbers or lines.
pub trait Applies<Left, Right> {
    type Output;
}

/// An operator that only reads its left side.
pub trait Reads {}

/// An operator between a line and a number, which serves every lane.
pub trait Spreads {}

/// The operators, named as `std`'s traits are.
pub mod op {
    use super::*;

    macro_rules! alike {
        ($($($name:ident)*: $class:ident => $output:ty, $marks:tt;)*) => {$($(
            pub struct $name;

            impl<T: $class> Applies<T, T> for $name {
                type Output = $output;
            }

            alike!(@mark $name $marks);
        )*)*};
        (@mark $name:ident [$($mark:ident)*]) => { $(impl $mark for $name {})* };
    }

    alike! {
        Add Sub Mul Div Rem: Computes => T, [Reads Spreads];
        BitAnd BitOr BitXor: HasBits => T, [Reads Spreads];
        AddAssign SubAssign MulAssign DivAssign RemAssign: Computes => (), [Spreads];
        BitAndAssign BitOrAssign BitXorAssign: HasBits => (), [Spreads];
        PartialEq PartialOrd: Compares => bool, [Reads];
        Range Bounds ClosedBounds: Counts => Steps<T>, [Reads];
    }

    macro_rules! others {
        ($($($name:ident)*: $generics:tt $right:ty => $output:ty, $marks:tt;)*) => {$($(
            pub struct $name;
            others!(@apply $name $generics $right => $output);
            alike!(@mark $name $marks);
        )*)*};
        (@apply $name:ident [$($generics:tt)*] $right:ty => $output:ty) => {
            impl<$($generics)*> Applies<T, $right> for $name {
                type Output = $output;
            }
        };
    }

    others! {
        Shl Shr: [T: Shifts, Count: ShiftCount<T>] Count => T, [Reads];
        ShlAssign ShrAssign: [T: Shifts, Count: ShiftCount<T>] Count => (), [];
        Neg: [T: Negates] () => T, [Reads];
        Not: [T: HasBits] () => T, [Reads];
    }
}

/// Stands for a plain number or line.
pub trait Indirect {
    type Plain;
}

macro_rules! indirect {
    ($([$($generics:tt)*] $ty:ty => $plain:ty;)*) => {$(
        impl<$($generics)*> Indirect for $ty {
            type Plain = $plain;
        }
    )*};
}

indirect! {
    [T: Item] &T => T;
    [T: Item] &mut T => T;
    [D, L] Idx<D, L> => u32;
    [D, L] &Idx<D, L> => u32;
    [] usize => u32;
    [] &usize => u32;
    [] &mut usize => u32;
    [] isize => i32;
    [] &isize => i32;
    [] &char => char;
    [] &u128 => u128;
    [] &i128 => i128;
}

/// `#[device_fn]` implements this for [`Check`], for each operator of the user's.
pub trait Overloads<Op, Left, Right> {
    type Output;
    type Finding;
}

/// And this too, if one side is a number: that is what a literal there means.
pub trait Scales<Op, Left, Right> {}

/// One meaning that an operator may have.
pub trait Meaning<Op, Left, Right> {
    type Output;
    type Finding;
}

macro_rules! meanings {
    ($($meaning:ident<$left:ty, $right:ty> [$($generics:tt)*] [$($bounds:tt)*] => $output:ty, $finding:ty;)*) => {$(
        impl<Op, $($generics)*> Meaning<Op, $left, $right> for $meaning where $($bounds)* {
            type Output = $output;
            type Finding = $finding;
        }
    )*};
}

type Result<Op, L, R> = <Op as Applies<L, R>>::Output;
type Own<Op, L, R> = <Check as Overloads<Op, L, R>>::Output;
type Found<Op, L, R> = <Check as Overloads<Op, L, R>>::Finding;

meanings! {
    Plainly<L, R> [L, R] [Op: Applies<L, R>] => Result<Op, L, R>, Library;
    ThroughLeft<L, R> [L: Indirect, R] [Op: Reads + Applies<L::Plain, R>] => Result<Op, L::Plain, R>, Library;
    ThroughRight<L, R> [L, R: Indirect] [Op: Applies<L, R::Plain>] => Result<Op, L, R::Plain>, Library;
    Mixed<L, R> [L: Indirect, R: Indirect] [Op: Reads + Applies<L::Plain, R::Plain>]
        => Result<Op, L::Plain, R::Plain>, Library;
    Mixed<Line<T, N>, T> [T: Element, const N: usize] [Op: Spreads + Applies<Line<T, N>, Line<T, N>>]
        => Result<Op, Line<T, N>, Line<T, N>>, Library;
    Mixed<T, Line<T, N>> [T: Element, const N: usize] [Op: Spreads + Reads + Applies<T, T>] => Line<T, N>, Library;
    Mixed<usize, u32> [] [Op: Applies<u32, u32>] => Result<Op, u32, u32>, Library;
    Mixed<isize, i32> [] [Op: Applies<i32, i32>] => Result<Op, i32, i32>, Library;
    WithNumber<L, R> [L, R] [Check: Scales<Op, L, R> + Overloads<Op, L, R>] => Own<Op, L, R>, Found<Op, L, R>;
    Overloaded<L, R> [L, R] [Check: Overloads<Op, L, R>] => Own<Op, L, R>, Found<Op, L, R>;
    Bounded<L, R> [L, R] [L: Operates<Op, R>] => L::Outcome, L::Finding;
}

impl<T: PartialEq> Meaning<op::PartialEq, T, T> for PartByPart {
    type Output = bool;
    type Finding = Library;
}

macro_rules! part_by_part {
    ($([$($generics:tt)*] $op:ident($left:ty, $right:ty) => $output:ty;)*) => {$(
        impl<$($generics)*> Meaning<op::$op, $left, $right> for PartByPart {
            type Output = $output;
            type Finding = Library;
        }
    )*};
}

part_by_part! {
    [T: PartialEq, const N: usize] PartialEq(&[T], [T; N]) => bool;
    [T: PartialEq, const N: usize] PartialEq([T; N], &[T]) => bool;
    [T: PartialEq, const N: usize] PartialEq(&[T], &[T; N]) => bool;
    [T: PartialEq, const N: usize] PartialEq(&[T; N], &[T]) => bool;
    [T: PartialEq, const N: usize] PartialEq(&mut [T], [T; N]) => bool;
    [T: PartialEq] PartialEq(&mut [T], &[T]) => bool;
    [T: PartialEq] PartialEq(&[T], &mut [T]) => bool;
    [T: Compares] Bounds(T, T) => Range<T>;
    [T: Compares] ClosedBounds(T, T) => RangeInclusive<T>;
}

impl<T: Ordered> Meaning<op::PartialOrd, T, T> for PartByPart {
    type Output = bool;
    type Finding = InOrder<T::Alike>;
}

/// What a body's type parameter has beside the bound of an operator's trait, such as `T: Add`.
#[diagnostic::on_unimplemented(
    message = "kernels don't have this operator for `{Self}`",
    label = "mark its `impl` with `#[device_fn(host)]`"
)]
pub trait Operates<Op, Right> {
    type Outcome;
    type Finding: Findings;
}

#[diagnostic::do_not_recommend]
impl<Op: Applies<T, T>, T: Computes> Operates<Op, T> for T {
    type Outcome = Op::Output;
    type Finding = Library;
}

#[diagnostic::do_not_recommend]
impl<Op: Applies<T, ()>, T: Computes> Operates<Op, ()> for T {
    type Outcome = Op::Output;
    type Finding = Library;
}

/// An operator and its operands, about to be tried with one meaning.
pub struct Trial<Meaning, Op, Left, Right, Mute>(PhantomData<(Meaning, Op, Left, Right, Mute)>);

macro_rules! in_turn {
    ($meaning:ident $($later:ident)*) => {
        pub struct $meaning;

        impl<Op, L, R, Mute> Deref for Trial<$meaning, Op, L, R, Mute> {
            type Target = in_turn!(@next [Op, L, R, Mute] $($later)*);

            fn deref(&self) -> &Self::Target {
                unreached()
            }
        }

        in_turn!($($later)*);
    };
    () => {};
    (@next [$op:ty, $left:ty, $right:ty, $mute:ty]) => { Operands<$left, $right, $mute> };
    // It would take a literal that stands before a block, so blocks come first and then lead to it.
    (@next [$($argument:ty),*] Bounded $($later:ident)*) => { NumberOnRight<$($argument),*> };
    (@next [$($argument:ty),*] $next:ident $($later:ident)*) => { Trial<$next, $($argument),*> };
}

in_turn!(Plainly ThroughLeft ThroughRight Mixed WithNumber Overloaded Bounded PartByPart);

macro_rules! checks {
    ($($name:ident)*) => {
        impl<M: Meaning<Op, L, R>, Op, L, R, Mute> Trial<M, Op, L, R, Mute> {$(
            pub fn $name(&self, _: Probe<M::Finding>) -> M::Output {
                unreached()
            }
        )*}
    };
}

checks!(arithmetic assign_arithmetic bitwise assign_bitwise shift assign_shift compare range negate not);

pub fn operands<Op, L, R>(
    _: L,
    _: R,
    _: Op,
) -> Trial<Plainly, Op, L, R, impl Sized + use<Op, L, R>> {
    Trial::<_, _, _, _, ()>(PhantomData)
}

/// The right side comes first, as Rust evaluates it.
pub fn assigning<Op, L, R>(
    _: R,
    _: &mut L,
    _: Op,
) -> Trial<Plainly, Op, L, R, impl Sized + use<Op, L, R>> {
    Trial::<_, _, _, _, ()>(PhantomData)
}

/// For an operator whose sides are surely not of the user's types.
pub fn built_in<F>() -> Probe<F> {
    probe()
}

/// A value that `==` only looks at.
pub fn in_place<T>(_: &T) -> T {
    unreached()
}
