//! Ops as methods of tensors and views.
//!
//! They belong to a type that tensors dereference to, since method lookup tries that last. So a
//! program's own trait keeps its methods of the same names, which an inherent method would take over
//! and a trait in the prelude would make ambiguous.

mod list;

use std::ops::Deref;

use crate::prelude::*;
use crate::tensor::Layout;

/// Seals [`Methods`].
pub trait Receiver<E, S, R> {
    #[doc(hidden)]
    fn __receiver(&self) -> View<'_, E, S, R>;
}

/// The ops that tensors and views have as methods. They need no import: `x.relu()` is `ops::relu(&x)`.
///
/// A method of the same name in a trait of your own comes first. In generic code over [`AsView`],
/// write `x.view().relu()`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (1, 2), &[1.0f32, -2.0])?;
/// let w = Tensor::from_slice(&device, (2, 2), &[3.0, 1.0, 1.0, 1.0])?;
/// let hidden = x.matmul(&w)?.relu()?;
/// let y = (&hidden + (&x * 2.0)?)?;
/// assert_eq!(y.to_vec()?, [3.0, -4.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub trait Methods<E, S, R>: Receiver<E, S, R> {}

macro_rules! receivers {
    ($([$($layout:ident)?] $ty:ty, $lifetime:lifetime;)*) => {$(
        impl<'a, E: Element, S: Shape, R: Role $(, $layout: Layout)?> Receiver<E, S, R> for $ty {
            #[inline]
            fn __receiver(&self) -> View<'_, E, S, R> {
                AsView::view(self).strided()
            }
        }

        impl<'a, E: Element, S: Shape, R: Role $(, $layout: Layout)?> Methods<E, S, R> for $ty {}

        impl<'a, E: Element, S: Shape, R: Role $(, $layout: Layout)?> Deref for $ty {
            type Target = dyn Methods<E, S, R> + $lifetime;

            #[inline]
            fn deref(&self) -> &Self::Target {
                self
            }
        }
    )*};
}

receivers! {
    [] Tensor<E, S, R>, 'static;
    [L] View<'a, E, S, R, L>, 'a;
    [L] ViewMut<'a, E, S, R, L>, 'a;
}
