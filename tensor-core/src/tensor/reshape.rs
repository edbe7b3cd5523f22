//! The same elements in another shape: reshaping, and splitting and merging axes.

use std::marker::PhantomData;

use super::{Layout, Tensor, View, ViewMut};
use crate::error::{Error, Result};
use crate::shape::{
    Axis, Dim, Extents, HasAxis, HasAxisPair, IsShape, Shape, shaped, sizes_differ,
};

/// Fails the build if `From` and `To` are fixed, and differ in size. Each public method names it for
/// itself, so that rustc shows the call.
struct Sizes<From, To>(PhantomData<(From, To)>);

impl<From: Shape, To: Shape> Sizes<From, To> {
    const AGREE: () = if sizes_differ(From::DIMS, To::DIMS) {
        // The error quotes this macro, which an `assert!` would spread over four lines.
        panic!("these fixed shapes hold different numbers of elements");
    };
}

fn check_counts(from: &Extents, to: &Extents) -> Result<()> {
    if from.element_count()? == to.element_count()? {
        Ok(())
    } else {
        Err(Error::Reshape {
            from: from.to_vec(),
            to: to.to_vec(),
        })
    }
}

fn split<S, Outer, Inner, const AXIS: i32>(
    shape: S,
    (outer, inner): (Outer, Inner),
) -> Result<S::Split<Outer, Inner>>
where
    S: HasAxis<AXIS, Split<Outer, Inner>: Shape>,
    Outer: Dim,
    Inner: Dim,
{
    // Compared alone, since an empty axis elsewhere would make any two shapes agree.
    check_counts(&(shape.dim(),).extents(), &(outer, inner).extents())?;
    shaped(
        &shape
            .extents()
            .spliced(S::INDEX..S::INDEX + 1, &[outer.extent(), inner.extent()]),
    )
}

fn merged<S: HasAxisPair<AXIS>, D: Dim, const AXIS: i32>(shape: S, dim: D) -> Result<S::Merged<D>> {
    let extents = shape.extents();
    check_counts(
        &Extents::from([extents[S::INDEX], extents[S::INDEX + 1]]),
        &(dim,).extents(),
    )?;
    shaped(&extents.spliced(S::INDEX..S::INDEX + 2, &[dim.extent()]))
}

/// The strides under which `to` visits the same memory as `from` does, if there are any.
fn restrided(from: &Extents, strides: &Extents, to: &Extents) -> Option<Extents> {
    let mut result = to.row_major_strides();
    if to.contains(&0) {
        return Some(result);
    }
    let mut old = from
        .iter()
        .zip(strides.iter())
        .rev()
        .filter(|axis| *axis.0 > 1);
    // What is left of the current run of evenly spaced elements, and their spacing.
    let (mut left, mut step) = (1, 1);
    for (slot, &extent) in result.iter_mut().zip(to.iter()).rev() {
        while left % extent != 0 {
            let (&next, &stride) = old.next()?;
            if left == 1 {
                step = stride;
            } else if stride != step * left {
                return None;
            }
            left *= next;
        }
        *slot = step;
        (left, step) = (left / extent, step * extent);
    }
    Some(result)
}

impl<E, S: Shape, R> Tensor<E, S, R> {
    /// The same elements in another shape of the same size. Nothing is copied.
    ///
    /// This takes the tensor; `x.view().reshape(..)` borrows it.
    pub fn reshape<New: Shape>(self, shape: impl IsShape<New>) -> Result<Tensor<E, New, R>> {
        let () = Sizes::<S, New>::AGREE;
        self.reshaped(shape.into_shape())
    }

    fn reshaped<New: Shape>(self, shape: New) -> Result<Tensor<E, New, R>> {
        check_counts(&self.shape.extents(), &shape.extents())?;
        Ok(Tensor::from_storage(self.storage, shape))
    }
}

impl<'a, E, S: Shape, R, L: Layout> View<'a, E, S, R, L> {
    /// The same elements in another shape of the same size. Nothing is copied, so it fails if it
    /// would join axes that don't follow each other in memory.
    pub fn reshape<New: Shape>(self, shape: impl IsShape<New>) -> Result<View<'a, E, New, R, L>> {
        let () = Sizes::<S, New>::AGREE;
        self.reshaped(shape.into_shape())
    }

    fn reshaped<New: Shape>(self, shape: New) -> Result<View<'a, E, New, R, L>> {
        let (from, to) = (self.shape.extents(), shape.extents());
        check_counts(&from, &to)?;
        let keeps_layout =
            |strides: &Extents| !L::HAS_ROWS || strides.last().is_none_or(|&stride| stride == 1);
        let strides = restrided(&from, &self.strides, &to)
            .filter(keeps_layout)
            .ok_or_else(|| Error::NeedsCopy {
                from: from.to_vec(),
                strides: self.strides.to_vec(),
                to: to.to_vec(),
            })?;
        Ok(self.relaid(shape, self.offset, strides))
    }
}

impl<'a, E, S: Shape, R, L: Layout> ViewMut<'a, E, S, R, L> {
    /// As [`View::reshape`].
    pub fn reshape<New: Shape>(
        self,
        shape: impl IsShape<New>,
    ) -> Result<ViewMut<'a, E, New, R, L>> {
        let () = Sizes::<S, New>::AGREE;
        self.reshaped(shape.into_shape())
    }

    fn reshaped<New: Shape>(self, shape: New) -> Result<ViewMut<'a, E, New, R, L>> {
        self.0.reshaped(shape).map(ViewMut)
    }
}

macro_rules! axis_methods {
    ($($name:ident [$($lifetime:lifetime)?] [$($layout:ident)?];)*) => {$(
        impl<$($lifetime,)? E, S: Shape, R $(, $layout: Layout)?> $name<$($lifetime,)? E, S, R $(, $layout)?> {
            /// Makes two axes of one, as in `x.split_axis(Axis::<-1>, (Heads, Head))`. Nothing is copied.
            #[allow(clippy::type_complexity)]
            pub fn split_axis<const AXIS: i32, Outer: Dim, Inner: Dim>(
                self,
                _axis: Axis<AXIS>,
                dims: (Outer, Inner),
            ) -> Result<$name<$($lifetime,)? E, S::Split<Outer, Inner>, R $(, $layout)?>>
            where
                S: HasAxis<AXIS, Split<Outer, Inner>: Shape>,
            {
                let () = Sizes::<(S::Dim,), (Outer, Inner)>::AGREE;
                let shape = split(self.shape(), dims)?;
                self.reshaped(shape)
            }

            /// Makes one axis of this one and the next, as in `x.merge_axes(Axis::<-2>, Hidden)`.
            /// Nothing is copied; see [`reshape`](Self::reshape).
            pub fn merge_axes<const AXIS: i32, D: Dim>(
                self,
                _axis: Axis<AXIS>,
                dim: D,
            ) -> Result<$name<$($lifetime,)? E, S::Merged<D>, R $(, $layout)?>>
            where
                S: HasAxisPair<AXIS>,
            {
                let () = Sizes::<(S::Dim, S::Next), (D,)>::AGREE;
                let shape = merged(self.shape(), dim)?;
                self.reshaped(shape)
            }
        }
    )*};
}

axis_methods! {
    Tensor [] [];
    View ['a] [L];
    ViewMut ['a] [L];
}
