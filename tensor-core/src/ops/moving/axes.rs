//! One axis or several, as an op's argument, with a figure for each.

use crate::error::{Error, Result};
use crate::prelude::*;
use crate::shape::{AxisOf, HasAxis};

/// An axis of shape `S`, a tuple of them, or an array or a slice of [`DynAxis`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an axis of shape `{S}`, or a tuple of its axes",
    label = "expected `Axis::<N>`, counting from 0 or from -1 for the last, or as in `(Axis::<0>, Axis::<1>)`",
    note = "an axis that is chosen at run time is `DynAxis::new(n)`"
)]
pub trait AxisList<S>: Copy {
    /// The shape with other extents along these axes.
    type Resized: Shape;
    /// A `T` for each axis.
    type Each<T: Copy + 'static>;

    fn indices(self) -> Result<Vec<usize>>;
    fn listed<T: Copy + 'static>(each: Self::Each<T>) -> Vec<T>;
}

#[diagnostic::do_not_recommend]
impl<S: HasAxis<AXIS>, const AXIS: i32> AxisList<S> for Axis<AXIS> {
    type Resized = <Self as AxisOf<S>>::Resized;
    type Each<T: Copy + 'static> = T;

    fn indices(self) -> Result<Vec<usize>> {
        Ok(vec![S::INDEX])
    }

    fn listed<T: Copy + 'static>(each: T) -> Vec<T> {
        vec![each]
    }
}

#[diagnostic::do_not_recommend]
impl<S: Shape> AxisList<S> for DynAxis {
    type Resized = S::Erased;
    type Each<T: Copy + 'static> = T;

    fn indices(self) -> Result<Vec<usize>> {
        Ok(vec![self.resolve(S::RANK)?])
    }

    fn listed<T: Copy + 'static>(each: T) -> Vec<T> {
        vec![each]
    }
}

#[diagnostic::do_not_recommend]
impl<'a, S: Shape> AxisList<S> for &'a [DynAxis] {
    type Resized = S::Erased;
    type Each<T: Copy + 'static> = &'a [T];

    fn indices(self) -> Result<Vec<usize>> {
        self.iter().map(|axis| axis.resolve(S::RANK)).collect()
    }

    fn listed<T: Copy + 'static>(each: &'a [T]) -> Vec<T> {
        each.to_vec()
    }
}

#[diagnostic::do_not_recommend]
impl<S: Shape, const N: usize> AxisList<S> for [DynAxis; N] {
    type Resized = S::Erased;
    type Each<T: Copy + 'static> = [T; N];

    fn indices(self) -> Result<Vec<usize>> {
        AxisList::<S>::indices(&self[..])
    }

    fn listed<T: Copy + 'static>(each: [T; N]) -> Vec<T> {
        each.to_vec()
    }
}

/// Each tuple is its first axis, and then the others as axes of the shape that the first leaves.
macro_rules! tuples {
    ($($count:literal: $($axis:ident $place:tt),*;)*) => {$(
        #[diagnostic::do_not_recommend]
        #[allow(unused_parens)]
        impl<S: Shape, First: AxisOf<S>, $($axis: AxisOf<S>),*> AxisList<S> for (First, $($axis),*)
        where
            ($($axis),*): AxisList<First::Resized>,
        {
            type Resized = <($($axis),*) as AxisList<First::Resized>>::Resized;
            type Each<T: Copy + 'static> = [T; $count];

            fn indices(self) -> Result<Vec<usize>> {
                Ok(vec![self.0.index()?, $(self.$place.index()?),*])
            }

            fn listed<T: Copy + 'static>(each: [T; $count]) -> Vec<T> {
                each.to_vec()
            }
        }
    )*};
}

tuples! {
    2: A 1;
    3: A 1, B 2;
    4: A 1, B 2, C 3;
    5: A 1, B 2, C 3, D 4;
    6: A 1, B 2, C 3, D 4, E 5;
}

/// Fails if an axis comes twice.
pub fn check_distinct(op: &'static str, axes: &[usize]) -> Result<()> {
    match (0..axes.len()).find(|&at| axes[..at].contains(&axes[at])) {
        None => Ok(()),
        Some(at) => Err(Error::InvalidArgument {
            op,
            problem: format!("axis {} is given twice", axes[at]),
            fix: "name each axis once",
        }),
    }
}

/// Each axis with its figure.
pub fn paired<S, A: AxisList<S>, T: Copy + 'static>(
    op: &'static str,
    axes: A,
    figures: A::Each<T>,
) -> Result<Vec<(usize, T)>> {
    let axes = axes.indices()?;
    let figures = A::listed(figures);
    check_distinct(op, &axes)?;
    if axes.len() != figures.len() {
        return Err(Error::InvalidArgument {
            op,
            problem: format!(
                "there are {} axes, but {} figures for them",
                axes.len(),
                figures.len()
            ),
            fix: "give one for each axis",
        });
    }
    Ok(axes.into_iter().zip(figures).collect())
}
