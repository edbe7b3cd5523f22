//! Which shapes broadcast, and to what.

use super::{Dim, DimInfo, Extents, Fixed, Sealed, Shape};

/// A shape that broadcasts with `Other`.
///
/// The shapes are lined up from their last axes, and the shorter one gains the axes that it lacks.
/// Two axes that meet must have one dimension, unless one is `Fixed<1>` and the other is a name or
/// `usize`. At run time a `usize` of 1 stretches too, but a named dimension never does.
///
/// ```
/// use tensor_core::prelude::*;
///
/// dims!(Batch, Seq);
/// let device = Device::cpu();
/// let column = Tensor::from_slice(&device, (Batch(2), Fixed::<1>), &[10, 20])?;
/// let row = Tensor::from_slice(&device, (Seq(3),), &[1, 2, 3])?;
/// let table: Tensor<i32, (Batch, Seq)> = ops::add(&column, &row)?;
/// assert_eq!(table.to_vec()?, [11, 12, 13, 21, 22, 23]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "shapes `{Other}` and `{Self}` don't broadcast",
    label = "counting from the last, their axes must have the same dimensions",
    note = "`repeat_axis` adds a missing axis anywhere, `broadcast` stretches to any shape, and `with_dims` renames"
)]
pub trait Broadcast<Other>: Sealed {
    /// The shape of the result.
    type Output: Shape;
}

/// A dimension that `Fixed<1>` stretches to. Other `Fixed` ones would overlap with `Fixed<1>` itself.
pub trait Stretches {}

impl Stretches for usize {}

/// The dimension that two axes give where they meet.
pub trait Meets<Other> {
    type Output: Dim;
}

impl<D: Dim> Meets<D> for D {
    type Output = D;
}

impl<D: Dim + Stretches> Meets<Fixed<1>> for D {
    type Output = D;
}

impl<D: Dim + Stretches> Meets<D> for Fixed<1> {
    type Output = D;
}

#[diagnostic::do_not_recommend]
impl<S: Shape> Broadcast<S> for () {
    type Output = S;
}

macro_rules! with_rank_zero {
    () => {};
    ($first:ident $($dim:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$first: Dim, $($dim: Dim),*> Broadcast<()> for ($first, $($dim,)*) {
            type Output = Self;
        }

        with_rank_zero!($($dim)*);
    };
}

with_rank_zero!(A B C D E F);

/// Implements [`Broadcast`] for the given pairs of last axes under each number of leading ones, and
/// then for one pair fewer.
macro_rules! broadcasts {
    ([] $($lead:ident)*) => {};
    ([$a:ident $b:ident $($rest:ident)*] $($lead:ident)*) => {
        broadcasts!(@equal $a $b $($rest)*);
        broadcasts!(@leads [$a $b $($rest)*] [] $($lead)*);
        broadcasts!([$($rest)*] $a $($lead)*);
    };
    (@equal $($a:ident $b:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($a: Meets<$b>, $b),*> Broadcast<($($b,)*)> for ($($a,)*) {
            type Output = ($($a::Output,)*);
        }
    };
    (@leads $pairs:tt $leads:tt) => {};
    (@leads [$($a:ident $b:ident)*] [$($lead:ident)*] $next:ident $($rest:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($lead: Dim,)* $next: Dim, $($a: Meets<$b>, $b),*> Broadcast<($($b,)*)> for ($($lead,)* $next, $($a,)*) {
            type Output = ($($lead,)* $next, $($a::Output,)*);
        }

        #[diagnostic::do_not_recommend]
        impl<$($lead: Dim,)* $next: Dim, $($a: Meets<$b>, $b),*> Broadcast<($($lead,)* $next, $($b,)*)> for ($($a,)*) {
            type Output = ($($lead,)* $next, $($a::Output,)*);
        }

        broadcasts!(@leads [$($a $b)*] [$($lead)* $next] $($rest)*);
    };
}

broadcasts!([A0 B0 A1 B1 A2 B2 A3 B3 A4 B4 A5 B5]);

/// The extents that two shapes broadcast to, if they do.
pub fn broadcast_extents<A: Shape, B: Shape>(a: A, b: B) -> Option<Extents> {
    let (a, b) = (a.extents(), b.extents());
    let mut result = if A::RANK >= B::RANK { a } else { b };
    let axes = a.iter().zip(A::DIMS).rev().zip(b.iter().zip(B::DIMS).rev());
    let stretches = |extent: usize, dim: &DimInfo| extent == 1 && dim.name.is_none();
    for (extent, ((&a, a_dim), (&b, b_dim))) in result.iter_mut().rev().zip(axes) {
        *extent = match () {
            () if a == b || stretches(b, b_dim) => a,
            () if stretches(a, a_dim) => b,
            () => return None,
        };
    }
    Some(result)
}
