//! A kernel's tensor and shape parameters, as its body sees them.

use std::marker::PhantomData;
use std::ops::Deref;

use super::hidden::{Method, Varying};
use super::{Call, Item, Line};
use crate::element::Element;
use crate::shape::index::IndexOf;
use crate::shape::{HasAxis, Idx, Lanes, Shape};
use crate::tensor::Tensor;

/// The markers that an [`Input`] or [`Grid`] can carry.
pub mod marked {
    /// No marker.
    pub struct Not;
    /// `#[each]`.
    pub struct Each;
    /// `#[tile(..)]`.
    pub struct Tile;
    /// `#[block(..)]`, with the workgroup's span or index along each axis.
    pub struct Block<Spans>(std::marker::PhantomData<Spans>);
}

/// What a tensor holds, seen from a kernel: an [`Item`], or a type with `#[derive(DeviceValue)]`.
#[diagnostic::on_unimplemented(
    message = "a tensor can't hold `{Self}`",
    label = "expected a number, a bool, a `Line` of them, or a type with `#[derive(DeviceValue)]`"
)]
pub trait Held {
    /// The number of lanes, as a [`Lanes`].
    type Lanes;
}

#[diagnostic::do_not_recommend]
impl<T: Item> Held for T {
    type Lanes = T::Lanes;
}

macro_rules! held {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Held for $ty {
            type Lanes = Lanes<1>;
        }
    )*};
}
crate::element::storable::with_compounds!(held);

/// An input with a role or a marker. It dereferences to the plain [`Tensor`] that helpers take.
pub struct Input<E, S, R, Marker = marked::Not>(Tensor<E, S>, PhantomData<(R, Marker)>);

/// An `#[each]` output: this invocation's one element or line.
pub struct Each<E, S>(PhantomData<(E, S)>);

/// A `#[tile]` output, indexed relative to this workgroup's tile.
///
/// Past the tensor's ragged edge, writes are dropped and reads give zero. Leaving the tile is a fault.
pub struct Tile<E, S>(PhantomData<(E, S)>);

/// A `#[scatter]` output, which any invocation may write anywhere.
pub struct Scatter<E, S>(PhantomData<(E, S)>);

/// A shape parameter: extents without data.
pub struct Grid<S, Marker = marked::Not>(PhantomData<(S, Marker)>);

/// A range inside a kernel: `a..b`, `a..=b` or `x.axis::<0>()`.
pub struct Steps<T>(PhantomData<T>);

impl<T> Steps<T> {
    /// The same values, last first.
    pub fn rev(self) -> Call<Self> {
        Call::NEW
    }

    /// Every `step`th value. A step of zero is a fault.
    pub fn step_by(self, step: u32) -> Call<Self> {
        let _ = step;
        Call::NEW
    }
}

impl<T> IntoIterator for Steps<T> {
    type Item = T;
    type IntoIter = std::iter::Empty<T>;

    fn into_iter(self) -> Self::IntoIter {
        std::iter::empty()
    }
}

impl<E, S, R, Marker> Deref for Input<E, S, R, Marker> {
    type Target = Tensor<E, S>;

    fn deref(&self) -> &Tensor<E, S> {
        &self.0
    }
}

/// The typed indices of axis `AXIS` of shape `S`, whose innermost axis is in lines of `L`.
type AxisSteps<S, const AXIS: i32, L> =
    Steps<Idx<<S as HasAxis<AXIS>>::Dim, <S as HasAxis<AXIS>>::Lanes<L>>>;

macro_rules! extent_methods {
    ($lanes:ty) => {
        /// Inside a kernel, the number of elements along an axis. It is a constant if the
        /// dimension is fixed.
        pub fn extent<const AXIS: i32>(&self) -> Call<u32, Method<(), AXIS>>
        where
            S: HasAxis<AXIS>,
        {
            Call::NEW
        }

        /// Inside a kernel, the number of elements along every axis.
        pub fn extents(&self) -> Call<S::Plain> {
            Call::NEW
        }

        /// Inside a kernel, the typed indices of an axis, to loop over. A lined axis counts lines.
        pub fn axis<const AXIS: i32>(&self) -> Call<AxisSteps<S, AXIS, $lanes>, Method<(), AXIS>>
        where
            S: HasAxis<AXIS>,
        {
            Call::NEW
        }
    };
}

macro_rules! index_method {
    ($lanes:ty) => {
        /// This invocation's typed index along every axis.
        pub fn index(&self) -> Varying<S::Index<$lanes>> {
            Call::NEW
        }
    };
}

macro_rules! origin_method {
    () => {
        /// Where this workgroup's tile starts along every axis, in elements.
        pub fn origin(&self) -> Call<S::Plain> {
            Call::NEW
        }
    };
}

impl<E: Held, S: Shape, R> Tensor<E, S, R> {
    extent_methods!(E::Lanes);

    /// Inside a kernel, the item at `index`, or `default` if that is out of range.
    pub fn get_or(&self, index: impl IndexOf<S, E::Lanes>, default: E) -> Call<E> {
        let _ = (index, default);
        Call::NEW
    }

    /// Inside a kernel, whether neighbours along an axis are known to be neighbours in memory.
    ///
    /// It is a constant, so a branch on it vanishes. For a `#[strided]` parameter it follows the
    /// argument; otherwise it follows the argument's type.
    pub fn has_unit_stride<const AXIS: i32>(&self) -> Call<bool, Method<(), AXIS>>
    where
        S: HasAxis<AXIS>,
    {
        Call::NEW
    }
}

impl<E: Element, S: Shape, R> Tensor<E, S, R> {
    /// Inside a kernel, `L` neighbours along the innermost axis, whose index counts lines. Lanes
    /// past any edge are zero.
    ///
    /// This is one wide load where the tensor is known to be aligned; see `#[strided]`.
    pub fn line<const L: usize>(
        &self,
        index: impl IndexOf<S, Lanes<L>>,
    ) -> Call<Line<E, L>, Method<(), -1, L>> {
        let _ = index;
        Call::NEW
    }

    /// As [`line`](Self::line), along any axis, whose index then counts lines.
    pub fn line_along<const AXIS: i32, const L: usize>(
        &self,
        index: S::Plain,
    ) -> Call<Line<E, L>, Method<(), AXIS, L>>
    where
        S: HasAxis<AXIS>,
    {
        let _ = index;
        Call::NEW
    }
}

impl<E: Held, S: Shape, R> Input<E, S, R, marked::Each> {
    index_method!(E::Lanes);

    /// This invocation's item.
    pub fn read(&self) -> Varying<E> {
        Call::NEW
    }
}

impl<E: Held, S: Shape, R> Input<E, S, R, marked::Tile> {
    origin_method!();
}

impl<S: Shape, Marker> Grid<S, Marker> {
    extent_methods!(Lanes<1>);
}

impl<S: Shape> Grid<S, marked::Each> {
    index_method!(Lanes<1>);
}

impl<S: Shape> Grid<S, marked::Tile> {
    origin_method!();
}

impl<E: Held, S: Shape> Each<E, S> {
    extent_methods!(E::Lanes);
    index_method!(E::Lanes);

    /// This invocation's item, as it is now.
    pub fn read(&self) -> Varying<E> {
        Call::NEW
    }

    /// Sets this invocation's item.
    pub fn write(&mut self, value: E) -> Call<()> {
        let _ = value;
        Call::NEW
    }
}

impl<E: Held, S: Shape> Tile<E, S> {
    extent_methods!(E::Lanes);
    origin_method!();
}

impl<E: Held, S: Shape> Scatter<E, S> {
    extent_methods!(E::Lanes);

    /// The item at `index`, or `default` if that is out of range.
    pub fn get_or(&self, index: impl IndexOf<S, E::Lanes>, default: E) -> Varying<E> {
        let _ = (index, default);
        Call::NEW
    }
}

macro_rules! line_methods {
    ($($output:ident)*) => {$(
        impl<E: Element, S: Shape> $output<E, S> {
            /// `L` neighbours along the innermost axis, whose index counts lines. Lanes past the
            /// tensor's edge are zero.
            pub fn line<const L: usize>(&self, index: impl IndexOf<S, Lanes<L>>) -> Varying<Line<E, L>, Method<(), -1, L>> {
                let _ = index;
                Call::NEW
            }

            /// Sets `L` neighbours along the innermost axis, whose index counts lines. Lanes past
            /// the tensor's edge are dropped.
            pub fn write_line<const L: usize>(
                &mut self,
                index: impl IndexOf<S, Lanes<L>>,
                value: Line<E, L>,
            ) -> Call<(), Method<(), -1, L>> {
                let _ = (index, value);
                Call::NEW
            }
        }
    )*};
}
line_methods!(Tile Scatter);
