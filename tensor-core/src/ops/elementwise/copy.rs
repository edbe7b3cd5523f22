//! Copies and casts, as methods of tensors and views.

use super::kernels::Unary;
use super::{launch_map, start, transform, writable_lines};
use crate::error::{Error, Result};
use crate::ops::Holds;
use crate::ops::operand::named;
use crate::ops::walk::{AllAxes, Walk};
use crate::prelude::*;
use crate::shape::{Broadcast, broadcast_extents};
use crate::tensor::Layout;

#[derive(Clone, Copy, DeviceValue)]
struct Cast;

#[device_fn]
impl<E: Element, Out: Element> Unary<E, Out> for Cast {
    fn apply(&self, x: E) -> Out {
        Line::<E, 1>::splat(x).cast::<Out>()[0]
    }
}

/// For a destination whose rows are not contiguous.
#[kernel]
fn copy_elements<E, S>(x: &Tensor<E, S>, #[each] y: &mut Tensor<E, S>) {
    y.write(x[y.index()]);
}

/// Copies over a walk of `x` and `y`.
pub(in crate::ops) fn copy<E: Element>(
    walk: &Walk<2>,
    x: View<'_, E, impl Shape, impl Sized, impl Sized>,
    y: View<'_, E, impl Shape, impl Sized, impl Sized>,
) -> Result<()> {
    let Some(lines) = writable_lines::<E, 2>(walk, y.offset) else {
        let (x, y): (View<_, AllAxes>, View<_, _>) = (walk.view(0, x), walk.view(1, y));
        return copy_elements::launch(&x, &mut ViewMut(y));
    };
    launch_map(Cast, (walk, lines), start(x), start(y))
}

fn copy_from<Y: AsViewMut, X: AsView>(y: &mut Y, x: &X) -> Result<()> {
    let (y, x) = (y.view_mut().0, x.view().retyped());
    let extents = y.shape.extents();
    let fits = broadcast_extents(y.shape, x.shape).is_some_and(|both| both == extents);
    let strides = x
        .strides_over(&extents)
        .filter(|_| fits)
        .ok_or_else(|| Error::Broadcast {
            op: "copy_from",
            first: format!("{:?}", y.shape),
            second: format!("{:?}", x.shape),
        })?;
    // Which axes of a slice merge depends on its extents. Left apart, every append to a cache runs one shader.
    let walk = if Y::Layout::IS_CONTIGUOUS {
        Walk::merged
    } else {
        Walk::padded
    }(&extents, [&strides, &y.strides]);
    copy(&walk, x, y).map_err(named("copy_from"))
}

macro_rules! copy_methods {
    ($([$($layout:tt)*] $ty:ty;)*) => {$(
        impl<E: Element, S: Shape, R: Role, $($layout)*> $ty {
            /// A new tensor with the same elements, in row-major order. It always copies.
            pub fn contiguous(&self) -> Result<Tensor<E, S, R>> {
                transform(Cast, self)
            }

            /// A new tensor with each element converted as `as` does: floats become integers by rounding
            /// towards zero and saturating. Anything but zero becomes `true`.
            pub fn cast<New: Element>(&self) -> Result<Tensor<New, S, R>> {
                transform(Cast, self)
            }
        }
    )*};
}

copy_methods! {
    [] Tensor<E, S, R>;
    [L: Layout] View<'_, E, S, R, L>;
    [L: Layout] ViewMut<'_, E, S, R, L>;
}

macro_rules! write_methods {
    ($([$($layout:tt)*] $ty:ty;)*) => {$(
        impl<E: Element, S: Shape, R: Role, $($layout)*> $ty {
            /// Replaces the elements with those of `source`, whose shape must [broadcast](Broadcast) to this one.
            ///
            /// ```
            /// use tensor_core::prelude::*;
            ///
            /// dims!(Seq, Head = 2);
            /// let device = Device::auto()?;
            /// let mut cache = Tensor::<i32, _>::zeros(&device, (Seq(3), Head))?;
            /// let key = Tensor::from_slice(&device, (Seq(1), Head), &[7, 8])?;
            /// cache.slice_mut::<0>(1..2)?.copy_from(&key)?;
            /// assert_eq!(cache.to_vec()?, [0, 0, 7, 8, 0, 0]);
            /// # Ok::<(), tensor_core::Error>(())
            /// ```
            pub fn copy_from<X>(&mut self, source: &X) -> Result<()>
            where
                X: AsView<Shape: Broadcast<S>> + Holds<E>,
            {
                copy_from(self, source)
            }
        }
    )*};
}

write_methods! {
    [] Tensor<E, S, R>;
    [L: Layout] ViewMut<'_, E, S, R, L>;
}

impl<E: Element, S: Shape, R: Role, L: Layout> View<'_, E, S, R, L> {
    /// Copies the elements to the host, in row-major order; see [`Tensor::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<E>> {
        self.contiguous()?.to_vec()
    }

    /// As [`to_vec`](View::to_vec), without blocking the task.
    pub async fn to_vec_async(&self) -> Result<Vec<E>> {
        self.contiguous()?.to_vec_async().await
    }
}

impl<E: Element, S: Shape, R: Role, L: Layout> ViewMut<'_, E, S, R, L> {
    /// Copies the elements to the host, in row-major order; see [`Tensor::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<E>> {
        self.0.to_vec()
    }

    /// As [`to_vec`](ViewMut::to_vec), without blocking the task.
    pub async fn to_vec_async(&self) -> Result<Vec<E>> {
        self.0.to_vec_async().await
    }
}
