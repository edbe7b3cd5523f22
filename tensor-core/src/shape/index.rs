//! The indices that kernels use, typed by their dimension.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

/// How many elements one step of an [`Idx`] covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lanes<const L: usize>;

/// Inside a kernel, an index along dimension `D`, from `index()` or `axis()`.
///
/// It indexes only axes of that dimension. On a lined axis it counts lines, and `L` says of what
/// size. `i as u32`, or any arithmetic, makes a plain number of it.
pub struct Idx<D, L = Lanes<1>>(u32, PhantomData<fn() -> (D, L)>);

impl<D, L> Clone for Idx<D, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D, L> Copy for Idx<D, L> {}

impl<D, L> fmt::Debug for Idx<D, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Idx").field(&self.0).finish()
    }
}

impl<D, L> Deref for Idx<D, L> {
    type Target = u32;

    fn deref(&self) -> &u32 {
        &self.0
    }
}

/// An index for one axis of dimension `D`, in lines of `L`.
pub trait AxisIndex<D, L> {}

impl<D, L> AxisIndex<D, L> for Idx<D, L> {}
impl<D, L> AxisIndex<D, L> for u32 {}
impl<D, L> AxisIndex<D, L> for usize {}
// An unsuffixed literal falls back to `i32`, and stencils like signed offsets.
impl<D, L> AxisIndex<D, L> for i32 {}

/// An index for each axis of shape `S`, whose innermost axis is in lines of `L`.
#[diagnostic::on_unimplemented(
    message = "a tensor of shape `{S}` can't be indexed by `{Self}`",
    label = "give one index for each axis of `{S}`, in that order",
    note = "an index is a plain integer, or an `Idx` of the axis's own dimension and line size; \
            `i as u32` makes a plain integer of a float or an `Idx`"
)]
pub trait IndexOf<S, L> {}

#[diagnostic::do_not_recommend]
impl<L> IndexOf<(), L> for () {}

#[diagnostic::do_not_recommend]
impl<D, L> IndexOf<(D,), L> for Idx<D, L> {}

macro_rules! bare_indices {
    ($($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<D, L> IndexOf<(D,), L> for $ty {}
    )*};
}
bare_indices!(u32, usize, i32);

macro_rules! tuple_indices {
    ($($($dim:ident $index:ident)*;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<L, $($dim, $index: AxisIndex<$dim, Lanes<1>>,)* Last, I: AxisIndex<Last, L>>
            IndexOf<($($dim,)* Last,), L> for ($($index,)* I,) {}
    )*};
}
tuple_indices! {
    ;
    A IA;
    A IA B IB;
    A IA B IB C IC;
    A IA B IB C IC D ID;
    A IA B IB C IC D ID E IE;
}
