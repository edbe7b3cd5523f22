//! The view methods on a tensor itself, which borrow it.

use std::ops::RangeBounds;

use super::view_ops::Sliced;
use super::{Contiguous, Rows, Strided, Tensor, View, ViewMut};
use crate::error::Result;
use crate::shape::{
    AsIndex, Axis, AxisOf, Dim, Fixed, GainsAxis, HasAxes, HasAxis, IsShape, Shape,
};

/// Rows stay contiguous unless it is their own axis that goes.
type LayoutAt<S, const AXIS: i32> = <S as HasAxis<AXIS>>::IfLast<Strided, Rows>;

impl<E, S: Shape, R> Tensor<E, S, R> {
    /// A view with two axes swapped.
    pub fn transpose<const A: i32, const B: i32>(&self) -> View<'_, E, S::Swapped, R, Strided>
    where
        S: HasAxes<A, B>,
    {
        self.whole().transpose::<A, B>()
    }

    /// A view of part of an axis; see [`View::slice`].
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// dims!(Seq, Head = 2);
    /// let x = Tensor::from_slice(&Device::cpu(), (Seq(3), Head), &[1, 2, 3, 4, 5, 6])?;
    /// let tail = x.slice::<0>(1..)?;
    /// assert_eq!((tail.shape(), tail.to_vec()?), ((Seq(2), Head), vec![3, 4, 5, 6]));
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn slice<const AXIS: i32>(
        &self,
        range: impl RangeBounds<usize>,
    ) -> Result<View<'_, E, Sliced<S, AXIS>, R, Rows>>
    where
        S: HasAxis<AXIS>,
    {
        self.whole().slice::<AXIS>(range)
    }

    /// As [`slice`](Self::slice), to write through.
    pub fn slice_mut<const AXIS: i32>(
        &mut self,
        range: impl RangeBounds<usize>,
    ) -> Result<ViewMut<'_, E, Sliced<S, AXIS>, R, Rows>>
    where
        S: HasAxis<AXIS>,
    {
        self.slice::<AXIS>(range).map(ViewMut)
    }

    /// A view of part of an axis, which takes the dimension `dim`; see [`View::narrow`].
    pub fn narrow<A: AxisOf<S>, D: Dim>(
        &self,
        axis: A,
        start: usize,
        dim: D,
    ) -> Result<View<'_, E, A::With<D>, R, Rows>> {
        self.whole().narrow(axis, start, dim)
    }

    /// As [`narrow`](Self::narrow), to write through.
    pub fn narrow_mut<A: AxisOf<S>, D: Dim>(
        &mut self,
        axis: A,
        start: usize,
        dim: D,
    ) -> Result<ViewMut<'_, E, A::With<D>, R, Rows>> {
        self.narrow(axis, start, dim).map(ViewMut)
    }

    /// A view of one index of an axis, without that axis; see [`View::at`].
    pub fn at<const AXIS: i32>(
        &self,
        index: impl AsIndex,
    ) -> Result<View<'_, E, S::Without, R, LayoutAt<S, AXIS>>>
    where
        S: HasAxis<AXIS>,
    {
        self.whole().at::<AXIS>(index)
    }

    /// As [`at`](Self::at), to write through.
    pub fn at_mut<const AXIS: i32>(
        &mut self,
        index: impl AsIndex,
    ) -> Result<ViewMut<'_, E, S::Without, R, LayoutAt<S, AXIS>>>
    where
        S: HasAxis<AXIS>,
    {
        self.at::<AXIS>(index).map(ViewMut)
    }

    /// A view with a new axis of extent 1; see [`View::insert_axis`].
    pub fn insert_axis<const AXIS: i32>(&self) -> View<'_, E, S::Gained<Fixed<1>>, R, Contiguous>
    where
        S: GainsAxis<AXIS>,
    {
        self.whole().insert_axis::<AXIS>()
    }

    /// A view that repeats it along a new axis; see [`View::repeat_axis`].
    pub fn repeat_axis<const AXIS: i32, D: Dim>(
        &self,
        axis: Axis<AXIS>,
        dim: D,
    ) -> Result<View<'_, E, S::Gained<D>, R, Strided>>
    where
        S: GainsAxis<AXIS>,
    {
        self.whole().repeat_axis(axis, dim)
    }

    /// A view that repeats it to fill `shape`; see [`View::broadcast`].
    pub fn broadcast<New: Shape>(
        &self,
        shape: impl IsShape<New>,
    ) -> Result<View<'_, E, New, R, Strided>> {
        self.whole().broadcast(shape)
    }
}
