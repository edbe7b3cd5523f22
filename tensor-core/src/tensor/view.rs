//! Borrowed views, and the traits that let tensors and views be passed alike.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::{Contiguous, Layout, Strided, Tensor};
use crate::device::{Device, Storage};
use crate::element::Element;
use crate::element::storable::{Storable, name_of};
use crate::shape::{Extents, Plain, Role, Shape};

/// A borrowed part or rearrangement of a [`Tensor`]. Making one copies nothing.
///
/// Launches and ops take it wherever they take a tensor. `L` says what is known of its strides.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::cpu(), (2, 3), &[1, 2, 3, 4, 5, 6])?;
/// assert_eq!(x.view().transpose::<0, 1>().shape(), (3, 2));
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[must_use = "making a view changes nothing"]
pub struct View<'a, E, S, R = Plain, L = Strided> {
    pub(crate) storage: &'a Storage,
    pub(crate) shape: S,
    /// In elements, as the strides are.
    pub(crate) offset: usize,
    pub(crate) strides: Extents,
    pub(crate) marker: PhantomData<fn(E, R, L)>,
}

/// A [`View`] that launches can write through. No two of its elements overlap.
#[must_use = "making a view changes nothing"]
pub struct ViewMut<'a, E, S, R = Plain, L = Strided>(pub(crate) View<'a, E, S, R, L>);

impl<E, S: Copy, R, L> Clone for View<'_, E, S, R, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E, S: Copy, R, L> Copy for View<'_, E, S, R, L> {}

impl<'a, E, S: Shape, R, L> View<'a, E, S, R, L> {
    /// The same memory, laid out anew. The caller keeps it in bounds and true to its type.
    #[inline]
    pub(crate) fn relaid<NewShape, NewRole, NewLayout>(
        self,
        shape: NewShape,
        offset: usize,
        strides: Extents,
    ) -> View<'a, E, NewShape, NewRole, NewLayout> {
        View {
            storage: self.storage,
            shape,
            offset,
            strides,
            marker: PhantomData,
        }
    }

    /// The same view under another name for its element type.
    #[inline]
    pub(crate) fn retyped<New>(self) -> View<'a, New, S, R, L> {
        let Self {
            storage,
            shape,
            offset,
            strides,
            ..
        } = self;
        View {
            storage,
            shape,
            offset,
            strides,
            marker: PhantomData,
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.extents().iter().product()
    }

    /// Whether an extent is zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its dimensions.
    pub fn shape(&self) -> S {
        self.shape
    }

    /// The distance between neighbours along each axis, in elements.
    pub fn strides(&self) -> Extents {
        self.strides
    }

    /// The device that holds it.
    pub fn device(&self) -> &'a Device {
        self.storage.device()
    }
}

impl<'a, E, S: Shape, R, L> View<'a, E, S, R, L> {
    /// The same view, with a type that promises nothing of its strides. An optional `#[strided]`
    /// parameter takes that.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// let x = Tensor::<f32, _>::zeros(&Device::auto()?, (2, 2))?;
    /// let views = [x.view().strided(), x.transpose::<0, 1>()];
    /// assert_eq!(views.map(|view| view.strides()[0]), [2, 1]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn strided(self) -> View<'a, E, S, R> {
        self.relaid(self.shape, self.offset, self.strides)
    }
}

impl<'a, E, S: Shape, R> View<'a, E, S, R, Contiguous> {
    /// The same view under any layout, since every layout allows a contiguous one.
    pub(crate) fn loosened<L>(self) -> View<'a, E, S, R, L> {
        self.relaid(self.shape, self.offset, self.strides)
    }
}

impl<'a, E, S: Shape, R, L> ViewMut<'a, E, S, R, L> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether an extent is zero.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its dimensions.
    pub fn shape(&self) -> S {
        self.0.shape
    }

    /// The distance between neighbours along each axis, in elements.
    pub fn strides(&self) -> Extents {
        self.0.strides
    }

    /// The device that holds it.
    pub fn device(&self) -> &'a Device {
        self.0.device()
    }
}

/// A tensor, a view, or anything that dereferences to one, such as `&Tensor` or `Arc<Tensor>`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// fn rank(x: &impl AsView) -> usize {
///     x.view().shape().extents().len()
/// }
/// assert_eq!(rank(&std::sync::Arc::new(Tensor::<f32, _>::zeros(&Device::cpu(), (2, 3))?)), 2);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tensor or a view of numbers",
    label = "expected a `Tensor` or a `View`; ops take numbers and `bool`",
    note = "a `Result` needs `?`, host data needs `Tensor::from_slice`, and a number needs `Tensor::scalar`"
)]
pub trait AsView {
    /// The element type.
    type Element: Element;
    /// The shape.
    type Shape: Shape;
    /// The role.
    type Role: Role;
    /// What is known of the strides.
    type Layout: Layout;

    /// Borrows all of it.
    fn view(&self) -> View<'_, Self::Element, Self::Shape, Self::Role, Self::Layout>;
}

/// A tensor or a mutable view, or anything that dereferences mutably to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be written",
    label = "expected a `Tensor` or a `ViewMut`; a `View`, such as a broadcast, is read-only"
)]
pub trait AsViewMut: AsView {
    /// Borrows all of it, to write.
    fn view_mut(&mut self) -> ViewMut<'_, Self::Element, Self::Shape, Self::Role, Self::Layout>;
}

macro_rules! as_view {
    ($([$($generics:tt)*] $ty:ty, $layout:ty, |$this:ident| $view:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<E: Element, S: Shape, R: Role, $($generics)*> AsView for $ty {
            type Element = E;
            type Shape = S;
            type Role = R;
            type Layout = $layout;

            #[inline]
            fn view(&self) -> View<'_, E, S, R, $layout> {
                let $this = self;
                $view
            }
        }
    )*};
}

as_view! {
    [] Tensor<E, S, R>, Contiguous, |tensor| tensor.whole();
    [L: Layout] View<'_, E, S, R, L>, L, |view| *view;
    [L: Layout] ViewMut<'_, E, S, R, L>, L, |view| view.0;
}

#[diagnostic::do_not_recommend]
impl<E: Element, S: Shape, R: Role> AsViewMut for Tensor<E, S, R> {
    #[inline]
    fn view_mut(&mut self) -> ViewMut<'_, E, S, R, Contiguous> {
        ViewMut(Self::view(self))
    }
}

#[diagnostic::do_not_recommend]
impl<E: Element, S: Shape, R: Role, L: Layout> AsViewMut for ViewMut<'_, E, S, R, L> {
    fn view_mut(&mut self) -> ViewMut<'_, E, S, R, L> {
        ViewMut(self.0)
    }
}

#[diagnostic::do_not_recommend]
impl<P: Deref<Target: AsView>> AsView for P {
    type Element = <P::Target as AsView>::Element;
    type Shape = <P::Target as AsView>::Shape;
    type Role = <P::Target as AsView>::Role;
    type Layout = <P::Target as AsView>::Layout;

    #[inline]
    fn view(&self) -> View<'_, Self::Element, Self::Shape, Self::Role, Self::Layout> {
        (**self).view()
    }
}

#[diagnostic::do_not_recommend]
impl<P: DerefMut<Target: AsViewMut>> AsViewMut for P {
    fn view_mut(&mut self) -> ViewMut<'_, Self::Element, Self::Shape, Self::Role, Self::Layout> {
        (**self).view_mut()
    }
}

impl<E: Storable, S: Shape, R: Role, L> fmt::Debug for View<'_, E, S, R, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            shape,
            offset,
            strides,
            ..
        } = self;
        write!(
            f,
            "View<{}, {shape:?}, {}> at {offset} with strides {strides:?}",
            name_of::<E>(),
            R::NAME
        )
    }
}

impl<E: Storable, S: Shape, R: Role, L> fmt::Debug for ViewMut<'_, E, S, R, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "mutable {:?}", self.0)
    }
}
