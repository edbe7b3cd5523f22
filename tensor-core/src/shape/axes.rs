//! Several axes as one argument, and the shape that is left without them.
//!
//! The axes become a list of their numbers: `Fixed<N>` for axis `N`, counted from 0, and `usize` for
//! one that is chosen at run time. Each is dropped in turn, and those after it are renumbered.

use std::ops::RangeFull;

use super::axis_value::OneAxis;
use super::{Axis, AxisOf, DynAxis, Fixed, HasAxis, MAX_RANK, Shape};
use crate::error::{Error, Result};

/// Some of a shape's axes.
#[derive(Clone, Copy, Debug, Default)]
pub struct AxisSet([bool; MAX_RANK]);

impl AxisSet {
    /// The axes below `rank` that `is_chosen` picks.
    pub(crate) fn from_fn(rank: usize, is_chosen: impl Fn(usize) -> bool) -> Self {
        Self(std::array::from_fn(|axis| axis < rank && is_chosen(axis)))
    }

    fn of(op: &'static str, axes: &[usize]) -> Result<Self> {
        let mut set = Self::default();
        for &axis in axes {
            if std::mem::replace(&mut set.0[axis], true) {
                return Err(Error::InvalidArgument {
                    op,
                    problem: format!("axis {axis} is given twice"),
                    fix: "give each axis once",
                });
            }
        }
        Ok(set)
    }

    pub(crate) fn contains(self, axis: usize) -> bool {
        self.0[axis]
    }
}

/// One axis of shape `S`, or several different ones in any order.
///
/// | Axes | Written |
/// | --- | --- |
/// | One | `Axis::<0>` or a [`DynAxis`] |
/// | Several | `(Axis::<0>, Axis::<-1>)`, in which any may be a `DynAxis`, or `[DynAxis; 2]` |
/// | All | `..` |
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Batch, Channels, Width);
/// let x = Tensor::<i32, _>::ones(&Device::auto()?, (Batch(2), Channels(3), Width(4)))?;
/// let totals: Tensor<i32, (Channels,)> = ops::sum(&x, (Axis::<0>, Axis::<-1>))?;
/// assert_eq!(totals.to_vec()?, [8, 8, 8]);
/// assert_eq!(ops::sum(&x, ..)?.to_scalar()?, 24);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an axis of shape `{S}`, or a tuple of different ones",
    label = "expected `Axis::<N>`, counting from 0 or from -1 for the last, or `DynAxis::new(n)`",
    note = "several axes are written `(Axis::<0>, Axis::<2>)`, and all of them `..`"
)]
pub trait AxesOf<S>: Copy {
    /// The shape without the axes. Its dimensions are `usize` if one of them is a [`DynAxis`].
    type Without: Shape;

    #[doc(hidden)]
    fn __set(self, op: &'static str) -> Result<AxisSet>;
}

#[diagnostic::do_not_recommend]
impl<S, A: AxisOf<S> + OneAxis> AxesOf<S> for A {
    type Without = A::Without;

    fn __set(self, op: &'static str) -> Result<AxisSet> {
        AxisSet::of(op, &[self.index()?])
    }
}

#[diagnostic::do_not_recommend]
impl<S: Shape> AxesOf<S> for RangeFull {
    type Without = ();

    fn __set(self, _op: &'static str) -> Result<AxisSet> {
        Ok(AxisSet::from_fn(S::RANK, |_| true))
    }
}

/// An axis of `S`, with its number.
pub trait Numbered<S>: AxisOf<S> {
    type Number;
}

impl<S: HasAxis<AXIS>, const AXIS: i32> Numbered<S> for Axis<AXIS> {
    type Number = S::Number;
}

impl<S: Shape> Numbered<S> for DynAxis {
    type Number = usize;
}

/// A number, or a list of them, once the axis `Gone` is dropped. That axis itself has none.
pub trait Renumbered<Gone> {
    type New;
}

impl<Gone> Renumbered<Gone> for () {
    type New = ();
}

impl<Gone, First: Renumbered<Gone>, Rest: Renumbered<Gone>> Renumbered<Gone> for (First, Rest) {
    type New = (First::New, Rest::New);
}

impl<Gone> Renumbered<Gone> for usize {
    type New = usize;
}

impl<const N: usize> Renumbered<usize> for Fixed<N> {
    type New = usize;
}

/// A shape that has all the axes of a list.
pub trait Drops<Numbers> {
    type Left: Shape;
}

impl<S: Shape> Drops<()> for S {
    type Left = S;
}

impl<S: Shape<Shorter: Drops<Rest::New>>, Rest: Renumbered<usize>> Drops<(usize, Rest)> for S {
    type Left = <S::Shorter as Drops<Rest::New>>::Left;
}

macro_rules! numbers {
    () => {};
    ($low:literal $($high:literal)*) => {
        impl<S, Rest: Renumbered<Fixed<$low>>> Drops<(Fixed<$low>, Rest)> for S
        where
            S: HasAxis<$low, Without: Drops<Rest::New>>,
        {
            type Left = <S::Without as Drops<Rest::New>>::Left;
        }

        $(
            impl Renumbered<Fixed<$high>> for Fixed<$low> {
                type New = Self;
            }

            impl Renumbered<Fixed<$low>> for Fixed<$high> {
                type New = Fixed<{ $high - 1 }>;
            }
        )*

        numbers!($($high)*);
    };
}

numbers!(0 1 2 3 4 5);

/// The list of these axes' numbers.
macro_rules! list {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first::Number, list!($($rest)*)) };
}

macro_rules! tuples {
    (@dynamic $_axis:ident) => { DynAxis };
    ($($count:literal: $($axis:ident $place:tt)*;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: Drops<list!($($axis)*)>, $($axis: Numbered<S>),*> AxesOf<S> for ($($axis,)*) {
            type Without = S::Left;

            fn __set(self, op: &'static str) -> Result<AxisSet> {
                AxisSet::of(op, &[$(self.$place.index()?),*])
            }
        }

        #[diagnostic::do_not_recommend]
        impl<S> AxesOf<S> for [DynAxis; $count]
        where
            ($(tuples!(@dynamic $axis),)*): AxesOf<S>,
        {
            type Without = <($(tuples!(@dynamic $axis),)*) as AxesOf<S>>::Without;

            fn __set(self, op: &'static str) -> Result<AxisSet> {
                AxesOf::<S>::__set(($(self[$place],)*), op)
            }
        }
    )*};
}

tuples! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
}
