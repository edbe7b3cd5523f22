//! Named, fixed and anonymous dimensions.

use std::fmt;

use super::Declared;
use super::factors::Unknown;

/// One axis of a shape: a name from [`dims!`](crate::dims), a [`Fixed`], or a plain `usize`.
///
/// Only `dims!` implements this and the other traits of dimensions.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Batch, Head = 64);
/// assert_eq!((Batch(8).extent(), Head.extent(), 5.extent()), (8, 64, 5));
/// assert_eq!(Head::from_extent(63), None);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a dimension",
    label = "expected a name from `dims!`, a `Fixed<N>` or a `usize`",
    note = "a type parameter needs the bound `{Self}: Dim`"
)]
pub trait Dim: MultipleOf<1> + Resizable + Copy + Eq + fmt::Debug + Send + Sync + 'static {
    /// The name given in `dims!`.
    const NAME: Option<&'static str>;
    /// The extent, if the type fixes it.
    const FIXED: Option<usize>;
    // With a plain name it would clash with one of a user's trait.
    #[doc(hidden)]
    type __Factors;

    /// The length of the axis.
    fn extent(self) -> usize;

    /// The dimension of this extent, or `None` if the type fixes another.
    fn from_extent(extent: usize) -> Option<Self>;
}

/// What becomes of a [`Dim`] whose extent changes, as in a slice or a concatenation.
pub trait Resizable: Declared {
    /// A run-time dimension keeps its name. A fixed one becomes `usize`.
    type Resized: Dim;
}

impl Resizable for usize {
    type Resized = usize;
}

impl<const N: usize> Resizable for Fixed<N> {
    type Resized = usize;
}

/// A dimension whose extent is part of its type, so that a kernel can unroll over it.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Head = 64);
/// assert_eq!((Head::EXTENT, Fixed::<3>::EXTENT), (64, 3));
/// ```
#[diagnostic::on_unimplemented(
    message = "dimension `{Self}` has no fixed extent",
    label = "declare it as in `dims!({Self} = 64)`, or use `Fixed<N>`"
)]
pub trait FixedDim: Dim + Default {
    /// The length of the axis.
    const EXTENT: usize;
}

/// A dimension that can be cut into lines of `L` elements.
///
/// Run-time dimensions all qualify, and a launch checks their extent. Generic code that launches
/// with lines states this bound on the innermost dimension.
///
/// ```
/// use tensor_core::prelude::*;
///
/// fn lines<N: Dim + MultipleOf<4>>(n: N) -> usize {
///     n.extent() / 4
/// }
/// dims!(Head = 64);
/// assert_eq!(lines(Head), 16);
/// ```
#[diagnostic::on_unimplemented(
    message = "dimension `{Self}` is not known to be a multiple of {L}",
    label = "use a line size that divides it, or add the bound `{Self}: MultipleOf<{L}>`"
)]
pub trait MultipleOf<const L: usize> {}

#[diagnostic::do_not_recommend]
impl Dim for usize {
    const NAME: Option<&'static str> = None;
    const FIXED: Option<usize> = None;
    type __Factors = Unknown;

    #[inline]
    fn extent(self) -> usize {
        self
    }

    fn from_extent(extent: usize) -> Option<Self> {
        Some(extent)
    }
}

#[diagnostic::do_not_recommend]
impl<const L: usize> MultipleOf<L> for usize {}

/// An unnamed dimension of `N` elements.
///
/// A name from [`dims!`](crate::dims) is checked sooner: `cargo check` finds an extent of zero, or
/// one that a line size doesn't divide, where `Fixed` waits for `cargo build`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let pixels = Tensor::<u8, _>::zeros(&Device::cpu(), (100, Fixed::<3>))?;
/// assert_eq!(pixels.len(), 300);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Fixed<const N: usize>;

impl<const N: usize> fmt::Debug for Fixed<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fixed<{N}>")
    }
}

#[diagnostic::do_not_recommend]
impl<const N: usize> Dim for Fixed<N> {
    const NAME: Option<&'static str> = None;
    const FIXED: Option<usize> = Some(N);
    type __Factors = Unknown;

    #[inline]
    fn extent(self) -> usize {
        N
    }

    fn from_extent(extent: usize) -> Option<Self> {
        (extent == N).then_some(Self)
    }
}

#[diagnostic::do_not_recommend]
impl<const N: usize> FixedDim for Fixed<N> {
    const EXTENT: usize = N;
}

// A table over `N` would need a cap, so launches assert this one when they are built.
#[diagnostic::do_not_recommend]
impl<const N: usize, const L: usize> MultipleOf<L> for Fixed<N> {}

/// The widest line size that divides a fixed extent.
pub struct Alignment<const WIDEST: usize>;

/// Holds if lines of `L` fit the alignment.
pub trait Divides<const L: usize> {}

macro_rules! divides {
    ($($widest:literal: $($size:literal)*;)*) => {$($(
        impl Divides<$size> for Alignment<$widest> {}
    )*)*};
}
divides!(1: 1; 2: 1 2; 4: 1 2 4; 8: 1 2 4 8;);

/// The widest line size that divides `extent`.
pub const fn alignment_of(extent: usize) -> usize {
    crate::element::LineSize::widest_dividing(extent).get()
}

/// Declares named dimensions.
///
/// `Batch` has a run-time extent and is written `Batch(8)`. `Head = 64` is fixed and is written
/// `Head`. Each may have a visibility and attributes.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Batch, pub Seq, /** The width of one attention head. */ Head = 64);
/// let x = Tensor::<f32, _>::zeros(&Device::cpu(), (Batch(2), Seq(5), Head))?;
/// let (_, Seq(tokens), _) = x.shape();
/// assert_eq!(tokens, 5);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[macro_export]
macro_rules! dims {
    ($($(#[$attribute:meta])* $vis:vis $name:ident $(= $extent:expr)?),* $(,)?) => {
        $($crate::__private::dimension!($crate, $(#[$attribute])* $vis $name $(= $extent)?);)*
    };
}
