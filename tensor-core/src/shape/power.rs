//! The power of two that divides a dimension, as a type, so that `cargo check` can test it.

use super::Fixed;

/// No check asks for a greater power.
pub const LARGEST_POWER: usize = 256;

/// A power of two, up to [`LARGEST_POWER`].
pub struct Power<const N: usize>;

/// A dimension's greatest [`Power`]. One whose extent is checked later has the largest.
pub trait HasPower {
    /// A [`Power`].
    type Power;
}

#[diagnostic::do_not_recommend]
impl HasPower for usize {
    type Power = Power<LARGEST_POWER>;
}

#[diagnostic::do_not_recommend]
impl<const N: usize> HasPower for Fixed<N> {
    type Power = Power<LARGEST_POWER>;
}

/// The greatest power of two that divides `extent`, up to [`LARGEST_POWER`].
pub const fn power_dividing(extent: usize) -> usize {
    1 << (extent | LARGEST_POWER).trailing_zeros()
}
