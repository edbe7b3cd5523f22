//! Dimensions, shapes, axes and roles: the parts of a tensor's type.

mod as_index;
mod axes;
mod axis;
mod axis_value;
mod broadcast;
mod dim;
mod extents;
pub mod factors;
mod given;
pub(crate) mod index;
mod role;
mod swap;

use std::fmt;

pub use as_index::AsIndex;
pub use axes::AxesOf;
pub(crate) use axes::AxisSet;
pub use axis::{GainsAxis, HasAxis, HasAxisPair};
pub use axis_value::{Axis, AxisOf, DynAxis};
pub(crate) use broadcast::broadcast_extents;
pub use broadcast::{Broadcast, Stretches};
pub use dim::{Alignment, Dim, Divides, Fixed, FixedDim, MultipleOf, Resizable, alignment_of};
pub use extents::Extents;
pub(crate) use extents::MAX_RANK;
pub(crate) use given::{FixedExtents, IsShape, sizes_differ};
pub use index::{Idx, Lanes};
pub use role::{Plain, Role};
pub use swap::HasAxes;

use crate::error::{Error, Result};
use index::IndexOf;

/// What a dimension's type says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DimInfo {
    /// Its name, if it has one.
    pub name: Option<&'static str>,
    /// Its extent, if that is fixed.
    pub fixed: Option<usize>,
}

/// Keeps other crates from implementing the traits that require it.
pub trait Sealed {}

/// Keeps [`Dim`] and [`Role`] to this crate's types and macros. Kernels trust what a dimension says.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be made a dimension or a role by hand",
    label = "declare it with `dims!` or `roles!`"
)]
pub trait Declared {}

#[diagnostic::do_not_recommend]
impl Declared for usize {}
#[diagnostic::do_not_recommend]
impl<const N: usize> Declared for Fixed<N> {}
#[diagnostic::do_not_recommend]
impl Declared for Plain {}

/// A tuple of 0 to 6 [dimensions](Dim), both as a type and as a value.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Batch, Head = 64);
/// let shape = (Batch(2), 10, Head);
/// assert_eq!(shape.extents(), [2, 10, 64]);
/// assert_eq!(shape.erase(), (2, 10, 64));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape",
    label = "expected a tuple of at most 6 dimensions; rank 1 is written `(n,)`",
    note = "a dimension is a `usize`, a `Fixed::<N>`, or a name from `dims!`, with its extent unless that is fixed: `Batch(8)`"
)]
pub trait Shape:
    Sealed
    + Broadcast<Self, Output = Self>
    + Broadcast<(), Output = Self>
    + Copy
    + Eq
    + fmt::Debug
    + Send
    + Sync
    + 'static
{
    /// The number of axes.
    const RANK: usize;
    #[doc(hidden)]
    const DIMS: &'static [DimInfo];
    /// The innermost dimension; `Fixed<1>` at rank 0.
    type Last: Dim;
    /// The shape of the same rank whose dimensions are all `usize`.
    type Erased: Shape<Erased = Self::Erased>;
    /// The erased shape with one axis fewer, if there is one to spare.
    #[doc(hidden)]
    type Shorter: Shape;
    /// What `index()` gives inside a kernel: a tuple with an [`Idx`] for each axis.
    type Index<L>: IndexOf<Self, L> + Copy;
    /// A tuple with a `u32` for each axis, as `origin()` gives inside a kernel.
    type Plain: Copy;

    /// The extent of each axis.
    fn extents(&self) -> Extents;

    /// The shape with these extents, or `None` if the rank or a fixed extent differs.
    fn from_extents(extents: &[usize]) -> Option<Self>;

    /// The same extents without their names.
    fn erase(&self) -> Self::Erased;
}

impl Sealed for () {}

#[diagnostic::do_not_recommend]
impl Shape for () {
    const RANK: usize = 0;
    const DIMS: &'static [DimInfo] = &[];
    type Last = Fixed<1>;
    type Erased = ();
    type Shorter = ();
    type Index<L> = ();
    type Plain = ();

    fn extents(&self) -> Extents {
        Extents::default()
    }

    fn from_extents(extents: &[usize]) -> Option<Self> {
        extents.is_empty().then_some(())
    }

    fn erase(&self) {}
}

/// Expands to its second argument, once for each first.
macro_rules! each {
    ($_dim:ident, $ty:ty) => {
        $ty
    };
}

macro_rules! shapes {
    ($($rank:literal: $($dim:ident $axis:tt)* ; $last:ident $last_axis:tt,)*) => {$(
        impl<$($dim,)* $last> Sealed for ($($dim,)* $last,) {}

        #[diagnostic::do_not_recommend]
        impl<$($dim: Dim,)* $last: Dim> Shape for ($($dim,)* $last,) {
            const RANK: usize = $rank;
            const DIMS: &'static [DimInfo] = &[$(dim_info::<$dim>(),)* dim_info::<$last>()];
            type Last = $last;
            type Erased = ($(each!($dim, usize),)* usize,);
            type Shorter = ($(each!($dim, usize),)*);
            type Index<L> = ($(Idx<$dim>,)* Idx<$last, L>,);
            type Plain = ($(each!($dim, u32),)* u32,);

            #[inline]
            fn extents(&self) -> Extents {
                FixedExtents::<Self>::check();
                Extents::from([$(self.$axis.extent(),)* self.$last_axis.extent()])
            }

            fn from_extents(extents: &[usize]) -> Option<Self> {
                let extents: [usize; $rank] = extents.try_into().ok()?;
                Some(($($dim::from_extent(extents[$axis])?,)* $last::from_extent(extents[$last_axis])?,))
            }

            fn erase(&self) -> Self::Erased {
                ($(self.$axis.extent(),)* self.$last_axis.extent(),)
            }
        }
    )*};
}

shapes! {
    1: ; A 0,
    2: A 0; B 1,
    3: A 0 B 1; C 2,
    4: A 0 B 1 C 2; D 3,
    5: A 0 B 1 C 2 D 3; E 4,
    6: A 0 B 1 C 2 D 3 E 4; F 5,
}

/// The shape `New` with these extents. It fails if the rank or a fixed extent differs.
pub(crate) fn shaped<New: Shape>(extents: &Extents) -> Result<New> {
    New::from_extents(extents).ok_or_else(|| {
        let dims: Vec<_> = New::DIMS
            .iter()
            .map(|dim| {
                dim.fixed
                    .map_or_else(|| "_".to_owned(), |extent| extent.to_string())
            })
            .collect();
        Error::TensorMismatch {
            tensor: "self".into(),
            expected: format!("shape [{}]", dims.join(", ")),
            found: format!("shape {extents:?}"),
        }
    })
}

/// What `D` says about itself.
pub const fn dim_info<D: Dim>() -> DimInfo {
    DimInfo {
        name: D::NAME,
        fixed: D::FIXED,
    }
}
