//! One number for each axis, held inline.

use std::fmt;
use std::ops::{Deref, DerefMut, Range};

use crate::error::{Error, Result};

/// The most axes that a tensor can have.
pub const MAX_RANK: usize = 6;

/// A shape's extents. It dereferences to `[usize]`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// assert_eq!((4, Fixed::<3>).extents().iter().product::<usize>(), 12);
/// ```
#[derive(Clone, Copy, Default)]
pub struct Extents {
    values: [usize; MAX_RANK],
    rank: usize,
}

impl Extents {
    #[inline]
    pub(crate) fn from<const RANK: usize>(extents: [usize; RANK]) -> Self {
        let mut values = [0; MAX_RANK];
        values[..RANK].copy_from_slice(&extents);
        Self { values, rank: RANK }
    }

    /// These extents with `new` in place of those in `old`. The caller keeps the rank in bounds.
    pub(crate) fn spliced(&self, old: Range<usize>, new: &[usize]) -> Self {
        let mut spliced = Self::default();
        for &extent in self[..old.start].iter().chain(new).chain(&self[old.end..]) {
            spliced.values[spliced.rank] = extent;
            spliced.rank += 1;
        }
        spliced
    }

    /// These extents without one axis.
    pub(crate) fn without(&self, axis: usize) -> Self {
        self.spliced(axis..axis + 1, &[])
    }

    /// These extents with another along one axis.
    pub(crate) fn with(&self, axis: usize, extent: usize) -> Self {
        self.spliced(axis..axis + 1, &[extent])
    }

    /// The number of elements, checked to fit in `u32`.
    pub(crate) fn element_count(&self) -> Result<usize> {
        // Empty axes count as 1 in the check, so that no stride of an empty tensor overflows.
        let nonempty = self.iter().try_fold(1u32, |count, &extent| {
            count.checked_mul(u32::try_from(extent.max(1)).ok()?)
        });
        match nonempty {
            Some(_) if self.contains(&0) => Ok(0),
            Some(count) => Ok(count as usize),
            None => Err(Error::TooManyElements {
                shape: self.to_vec(),
            }),
        }
    }

    /// The strides of a contiguous tensor with these extents.
    #[inline]
    pub(crate) fn row_major_strides(&self) -> Self {
        let mut strides = *self;
        let mut stride = 1;
        for slot in strides.iter_mut().rev() {
            let extent = std::mem::replace(slot, stride);
            stride = stride.saturating_mul(extent);
        }
        strides
    }
}

impl Deref for Extents {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.values[..self.rank]
    }
}

impl DerefMut for Extents {
    #[inline]
    fn deref_mut(&mut self) -> &mut [usize] {
        &mut self.values[..self.rank]
    }
}

impl<T: AsRef<[usize]>> PartialEq<T> for Extents {
    fn eq(&self, other: &T) -> bool {
        **self == *other.as_ref()
    }
}

impl Eq for Extents {}

impl AsRef<[usize]> for Extents {
    fn as_ref(&self) -> &[usize] {
        self
    }
}

impl fmt::Debug for Extents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
