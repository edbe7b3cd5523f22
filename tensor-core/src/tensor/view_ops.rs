//! Slices, transposes and broadcasts, which borrow a tensor and copy nothing.

use std::ops::{Bound, RangeBounds};

use super::{Layout, Strided, View, ViewMut};
use crate::error::{Error, Result};
use crate::shape::{
    AsIndex, Axis, AxisOf, Dim, Extents, Fixed, GainsAxis, HasAxes, HasAxis, IsShape, Resizable,
    Role, Shape, shaped,
};

/// Shape `S` with another extent along `AXIS`.
pub(super) type Sliced<S, const AXIS: i32> =
    <S as HasAxis<AXIS>>::With<<<S as HasAxis<AXIS>>::Dim as Resizable>::Resized>;

impl<'a, E, S: Shape, R, L> View<'a, E, S, R, L> {
    /// Elements `start..end` of an axis, in the shape `New`.
    pub(crate) fn cut<New: Shape, M>(
        self,
        axis: usize,
        start: usize,
        end: usize,
    ) -> Result<View<'a, E, New, R, M>> {
        let extents = self.shape.extents();
        if start > end || end > extents[axis] {
            return Err(Error::SliceOutOfRange {
                axis,
                start,
                end,
                len: extents[axis],
            });
        }
        let shape = shaped(&extents.with(axis, end - start))?;
        Ok(self.relaid(
            shape,
            self.offset + start * self.strides[axis],
            self.strides,
        ))
    }

    /// The strides that repeat this view over `extents`, if its axes are their last or of extent 1.
    #[inline]
    pub(crate) fn strides_over(&self, extents: &Extents) -> Option<Extents> {
        let mut strides = *extents;
        let (leading, own) = strides.split_at_mut(extents.len().checked_sub(S::RANK)?);
        leading.fill(0);
        for ((slot, &extent), &stride) in own
            .iter_mut()
            .zip(self.shape.extents().iter())
            .zip(self.strides.iter())
        {
            *slot = if *slot == extent {
                stride
            } else {
                (extent == 1).then_some(0)?
            };
        }
        Some(strides)
    }

    /// Repeats the view to fill `shape`, as NumPy's `broadcast_to` does: leading axes are added, and
    /// axes of extent 1 stretch. The result is read-only.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// let row = Tensor::from_slice(&Device::cpu(), (2,), &[1, 2])?;
    /// assert_eq!(row.broadcast((3, 2))?.to_vec()?, [1, 2, 1, 2, 1, 2]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn broadcast<New: Shape>(
        self,
        shape: impl IsShape<New>,
    ) -> Result<View<'a, E, New, R, Strided>> {
        let shape = shape.into_shape();
        shape.extents().element_count()?;
        let strides = self
            .strides_over(&shape.extents())
            .ok_or_else(|| Error::Broadcast {
                op: "broadcast",
                first: format!("{:?}", self.shape),
                second: format!("{shape:?}"),
            })?;
        Ok(self.relaid(shape, self.offset, strides))
    }

    /// Adds an axis of dimension `dim`, along which the view repeats. The result is read-only.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// dims!(Batch, Seq);
    /// let lengths = Tensor::from_slice(&Device::cpu(), (Batch(2),), &[1, 2])?;
    /// let repeated: View<i32, (Batch, Seq)> = lengths.repeat_axis(Axis::<1>, Seq(3))?;
    /// assert_eq!(repeated.to_vec()?, [1, 1, 1, 2, 2, 2]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn repeat_axis<const AXIS: i32, D: Dim>(
        self,
        _axis: Axis<AXIS>,
        dim: D,
    ) -> Result<View<'a, E, S::Gained<D>, R, Strided>>
    where
        S: GainsAxis<AXIS>,
    {
        let place = S::NEW_INDEX..S::NEW_INDEX;
        let extents = self.shape.extents().spliced(place.clone(), &[dim.extent()]);
        extents.element_count()?;
        Ok(self.relaid(
            shaped(&extents)?,
            self.offset,
            self.strides.spliced(place, &[0]),
        ))
    }
}

/// Declares the methods that views and mutable views share. `$view` unwraps one, and `$wrap` wraps one.
macro_rules! view_methods {
    ($name:ident, |$this:ident| $view:expr, $wrap:expr) => {
        impl<'a, E, S: Shape, R, L: Layout> $name<'a, E, S, R, L> {
            #[inline]
            pub(super) fn plain(self) -> View<'a, E, S, R, L> {
                let $this = self;
                $view
            }

            /// The same view with a role.
            pub fn with_role<New: Role>(self, _role: New) -> $name<'a, E, S, New, L> {
                let view = self.plain();
                $wrap(view.relaid(view.shape, view.offset, view.strides))
            }

            /// The same extents under other dimensions. It fails if a fixed extent differs.
            pub fn with_dims<New: Shape<Erased = S::Erased>>(
                self,
            ) -> Result<$name<'a, E, New, R, L>> {
                let view = self.plain();
                Ok($wrap(view.relaid(
                    shaped(&view.shape.extents())?,
                    view.offset,
                    view.strides,
                )))
            }

            /// The same extents, with `usize` for every dimension.
            pub fn erase_dims(self) -> $name<'a, E, S::Erased, R, L> {
                let view = self.plain();
                $wrap(view.relaid(view.shape.erase(), view.offset, view.strides))
            }

            /// Swaps two axes.
            pub fn transpose<const A: i32, const B: i32>(
                self,
            ) -> $name<'a, E, S::Swapped, R, Strided>
            where
                S: HasAxes<A, B>,
            {
                let view = self.plain();
                let mut strides = view.strides;
                strides.swap(S::INDICES.0, S::INDICES.1);
                $wrap(view.relaid(view.shape.swapped(), view.offset, strides))
            }

            /// The elements of an axis that lie in `range`. A run-time dimension keeps its name, and
            /// a fixed one becomes `usize`.
            pub fn slice<const AXIS: i32>(
                self,
                range: impl RangeBounds<usize>,
            ) -> Result<$name<'a, E, Sliced<S, AXIS>, R, L::Sliced>>
            where
                S: HasAxis<AXIS>,
            {
                let view = self.plain();
                let (start, end) = ends(range, view.shape.dim().extent());
                view.cut(S::INDEX, start, end).map($wrap)
            }

            /// The elements of an axis from `start`, as many as `dim` says. The axis takes that dimension.
            pub fn narrow<A: AxisOf<S>, D: Dim>(
                self,
                axis: A,
                start: usize,
                dim: D,
            ) -> Result<$name<'a, E, A::With<D>, R, L::Sliced>> {
                self.plain()
                    .cut(axis.index()?, start, start.saturating_add(dim.extent()))
                    .map($wrap)
            }

            /// The elements at one index of an axis, without that axis. A negative index counts from the end.
            pub fn at<const AXIS: i32>(
                self,
                index: impl AsIndex,
            ) -> Result<$name<'a, E, S::Without, R, S::IfLast<Strided, L::Sliced>>>
            where
                S: HasAxis<AXIS>,
            {
                let view = self.plain();
                let offset = view.offset
                    + index.canonical_index(view.shape.dim().extent())? * view.strides[S::INDEX];
                Ok($wrap(view.relaid(
                    view.shape.without(),
                    offset,
                    view.strides.without(S::INDEX),
                )))
            }

            /// Adds an axis of extent 1, which ops stretch as they broadcast.
            pub fn insert_axis<const AXIS: i32>(self) -> $name<'a, E, S::Gained<Fixed<1>>, R, L>
            where
                S: GainsAxis<AXIS>,
            {
                let view = self.plain();
                $wrap(view.relaid(
                    view.shape.gained(Fixed),
                    view.offset,
                    view.strides.spliced(S::NEW_INDEX..S::NEW_INDEX, &[1]),
                ))
            }
        }
    };
}

view_methods!(View, |view| view, std::convert::identity);
view_methods!(ViewMut, |view| view.0, ViewMut);

fn ends(range: impl RangeBounds<usize>, len: usize) -> (usize, usize) {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    (start, end)
}
