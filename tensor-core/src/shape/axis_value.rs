//! Axes as arguments: known at compile time, or chosen at run time.

use super::{AsIndex, Dim, HasAxis, Resizable, Shape};
use crate::error::{Error, Result};

/// Axis `AXIS` as an argument, checked at compile time. Negative axes count from the end.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Batch, Seq);
/// let x = Tensor::from_slice(&Device::cpu(), (Batch(2), Seq(2)), &[1, 2, 3, 4])?;
/// let totals: Tensor<i32, (Batch,)> = ops::sum(&x, Axis::<-1>)?;
/// assert_eq!(totals.to_vec()?, [3, 7]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Axis<const AXIS: i32>;

/// An axis chosen at run time. Negative axes count from the end.
///
/// One that is out of range is an error. A result whose shape depends on it has `usize` dimensions.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::cpu(), (2, 2), &[1, 2, 3, 4])?;
/// assert_eq!(ops::sum(&x, DynAxis::new(-2))?.to_vec()?, [4, 6]);
/// assert!(ops::sum(&x, DynAxis::new(2)).is_err());
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DynAxis(i128);

impl DynAxis {
    /// The axis with this number.
    pub fn new(axis: impl AsIndex) -> Self {
        Self(axis.saturated())
    }

    /// The axis, counted from 0, in a tensor of this rank.
    pub fn resolve(self, rank: usize) -> Result<usize> {
        self.0
            .canonical_index(rank)
            .map_err(|_| Error::AxisOutOfRange { axis: self.0, rank })
    }
}

/// An axis of shape `S`: an [`Axis`] that it has, or any [`DynAxis`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an axis of shape `{S}`",
    label = "expected `Axis::<N>`, counting from 0 or from -1 for the last, or `DynAxis::new(n)`"
)]
pub trait AxisOf<S>: OneAxis + Copy {
    /// The axis's dimension.
    type Dim: Dim;
    /// The shape without the axis.
    type Without: Shape;
    /// The shape with `D` in place of the axis's dimension.
    type With<D: Dim>: Shape;
    /// The shape with another extent along the axis; see [`Resizable`].
    type Resized: Shape;

    /// The axis, counted from 0.
    fn index(self) -> Result<usize>;
}

/// Seals [`AxisOf`], and shows rustc that a tuple of axes never has it.
pub trait OneAxis {}

impl<const AXIS: i32> OneAxis for Axis<AXIS> {}
impl OneAxis for DynAxis {}

#[diagnostic::do_not_recommend]
impl<S: HasAxis<AXIS>, const AXIS: i32> AxisOf<S> for Axis<AXIS> {
    type Dim = S::Dim;
    type Without = S::Without;
    type With<D: Dim> = S::With<D>;
    type Resized = S::With<<S::Dim as Resizable>::Resized>;

    fn index(self) -> Result<usize> {
        Ok(S::INDEX)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Shape> AxisOf<S> for DynAxis {
    type Dim = usize;
    type Without = S::Shorter;
    type With<D: Dim> = S::Erased;
    type Resized = S::Erased;

    fn index(self) -> Result<usize> {
        self.resolve(S::RANK)
    }
}
