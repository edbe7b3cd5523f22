//! Checks on a shape where a program gives one.

use std::marker::PhantomData;

use super::{DimInfo, Shape};
use crate::gate::{Impossible, Never};

/// The shape `S` itself. If it is no shape, `S` stays unknown, so later uses of the result add no errors.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape",
    label = "expected a tuple of at most 6 dimensions; rank 1 is written `(n,)`",
    note = "a dimension is a `usize`, a `Fixed::<N>`, or a name from `dims!`, with its extent unless that is fixed: `Batch(8)`"
)]
pub trait IsShape<S> {
    fn into_shape(self) -> S;
}

#[diagnostic::do_not_recommend]
impl<S: Shape> IsShape<S> for S {
    fn into_shape(self) -> S {
        self
    }
}

// Never applies. rustc would infer from a lone impl without looking at its bound.
#[diagnostic::do_not_recommend]
impl<T: Impossible> IsShape<Never> for T {
    fn into_shape(self) -> Never {
        Never
    }
}

/// The fixed extents of `S`.
pub struct FixedExtents<S>(PhantomData<S>);

impl<S: Shape> FixedExtents<S> {
    /// Fails the build if they don't fit. rustc shows the call of the first function that names this,
    /// so each constructor names it for itself.
    pub const FIT: () = match fixed_product(S::DIMS) {
        0 => panic!("a fixed extent can't be zero; an empty tensor needs a run-time dimension"),
        1..=0xffff_ffff => {}
        _ => panic!("this shape has more elements than fit in `u32`; split the tensor"),
    };

    /// As [`Self::FIT`], for use in a macro, which rustc would quote at length.
    #[inline]
    pub fn check() {
        let () = Self::FIT;
    }
}

const fn fixed_product(mut dims: &[DimInfo]) -> u128 {
    let mut product = 1u128;
    while let [dim, rest @ ..] = dims {
        if let Some(extent) = dim.fixed {
            product = product.saturating_mul(extent as u128);
        }
        dims = rest;
    }
    product
}

/// Whether the types alone show that two shapes differ in size.
pub const fn sizes_differ(from: &[DimInfo], to: &[DimInfo]) -> bool {
    is_fixed(from) && is_fixed(to) && fixed_product(from) != fixed_product(to)
}

const fn is_fixed(dims: &[DimInfo]) -> bool {
    match dims {
        [] => true,
        [dim, rest @ ..] => dim.fixed.is_some() && is_fixed(rest),
    }
}
