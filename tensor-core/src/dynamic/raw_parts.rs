//! A layout as foreign code describes it, and the checks that it fits a buffer.

use super::{Buffer, RawProblem, TensorRef};
use crate::element::ElementType;
use crate::error::{Error, Result};
use crate::shape::{Extents, MAX_RANK};

/// Where a tensor lies in a [`Buffer`]. Nothing is checked until a [`TensorRef`] is made of it.
///
/// ```
/// use tensor_core::dynamic::{Buffer, RawParts, TensorRef};
/// use tensor_core::{Device, ElementType};
///
/// let buffer = Buffer::zeros(&Device::cpu(), 64)?;
/// let columns = RawParts::new(ElementType::F32, &[2, 3]).strides(&[1, 2]);
/// assert!(TensorRef::from_raw_parts("x", &buffer, columns.byte_offset(40)).is_ok());
/// assert!(TensorRef::from_raw_parts("x", &buffer, columns.byte_offset(44)).is_err());
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RawParts<'a> {
    element: ElementType,
    element_size: usize,
    byte_offset: usize,
    shape: &'a [usize],
    strides: Option<&'a [usize]>,
}

impl<'a> RawParts<'a> {
    /// A row-major tensor at the start of its buffer.
    pub fn new(element: ElementType, shape: &'a [usize]) -> Self {
        Self {
            element,
            element_size: element.size(),
            byte_offset: 0,
            shape,
            strides: None,
        }
    }

    /// Where the first element is.
    pub fn byte_offset(self, byte_offset: usize) -> Self {
        Self {
            byte_offset,
            ..self
        }
    }

    /// The distance between neighbours along each axis, in elements.
    pub fn strides(self, strides: &'a [usize]) -> Self {
        Self {
            strides: Some(strides),
            ..self
        }
    }

    /// The size of an element as foreign code states it, to be checked against the element type.
    pub fn element_size(self, element_size: usize) -> Self {
        Self {
            element_size,
            ..self
        }
    }

    fn check(&self, name: &str, buffer: &Buffer, is_written: bool) -> Result<()> {
        let fail = |problem: RawProblem| {
            Err(Error::RawParts {
                tensor: name.to_owned(),
                problem,
                fix: problem.fix(),
            })
        };
        let (rank, size) = (self.shape.len(), self.element.size());
        if let Some(strides) = self.strides.filter(|strides| strides.len() != rank) {
            return fail(RawProblem::RanksDiffer {
                shape: rank,
                strides: strides.len(),
            });
        }
        if rank > MAX_RANK {
            return fail(RawProblem::TooManyAxes { rank });
        }
        if self.element_size != size {
            return fail(RawProblem::ElementSize {
                found: self.element_size,
                expected: size,
            });
        }
        if !self.byte_offset.is_multiple_of(size) {
            return fail(RawProblem::Misaligned {
                byte_offset: self.byte_offset,
                element_size: size,
            });
        }
        let (extents, strides) = self.layout();
        let is_empty = extents.element_count()? == 0;
        if buffer.is_empty() && !is_empty {
            return fail(RawProblem::EmptyBuffer);
        }
        // Extents fit in 32 bits and the rest in 64, so none of this overflows.
        let reach = |axis: usize| (extents[axis] as u128 - 1) * strides[axis] as u128;
        let span = if is_empty {
            0
        } else {
            1 + (0..rank).map(reach).sum::<u128>()
        };
        let needed = self.byte_offset as u128 + span * size as u128;
        // Kernels address elements with 32 bits.
        let available = (buffer.len() as u128).min(u128::from(u32::MAX) * size as u128);
        if needed > available {
            let needed = u64::try_from(needed).unwrap_or(u64::MAX);
            return fail(RawProblem::PastEnd {
                needed,
                available: available as u64,
            });
        }
        match overlapping_axis(&extents, &strides) {
            Some(axis) if is_written && !is_empty => fail(RawProblem::Overlap {
                axis,
                stride: strides[axis],
            }),
            _ => Ok(()),
        }
    }

    /// The extents and strides. A stride that is never stepped along may be anything, and is made
    /// row-major, so that it can't spoil the layout's class.
    fn layout(&self) -> (Extents, Extents) {
        let extents = Extents::of(self.shape);
        let mut strides = extents.row_major_strides();
        for ((stride, &given), &extent) in strides
            .iter_mut()
            .zip(self.strides.unwrap_or_default())
            .zip(self.shape)
        {
            if extent > 1 && !extents.contains(&0) {
                *stride = given;
            }
        }
        (extents, strides)
    }

    fn assemble<'b>(&self, name: &'b str, buffer: &'b Buffer, is_writable: bool) -> TensorRef<'b> {
        let (extents, strides) = self.layout();
        let offset = self.byte_offset / self.element.size();
        TensorRef::assemble(
            name,
            &buffer.0,
            self.element,
            (offset, extents, strides),
            is_writable,
        )
    }
}

/// An axis whose step doesn't clear all that the axes of smaller strides cover. Axes that
/// interleave without touching count too, since telling them apart is a knapsack problem.
fn overlapping_axis(extents: &Extents, strides: &Extents) -> Option<usize> {
    let stepped = || (0..extents.len()).filter(|&axis| extents[axis] > 1);
    stepped().find(|&axis| {
        let inner = stepped().filter(|&other| (strides[other], other) < (strides[axis], axis));
        strides[axis]
            <= inner
                .map(|other| (extents[other] - 1) * strides[other])
                .sum()
    })
}

impl<'a> TensorRef<'a> {
    /// A read-only tensor in `buffer`. It fails with [`Error::RawParts`] if the parts don't fit.
    pub fn from_raw_parts(name: &'a str, buffer: &'a Buffer, parts: RawParts<'_>) -> Result<Self> {
        parts.check(name, buffer, false)?;
        Ok(parts.assemble(name, buffer, false))
    }

    /// A tensor in `buffer` that launches may write. Its elements must not overlap either.
    pub fn from_raw_parts_mut(
        name: &'a str,
        buffer: &'a Buffer,
        parts: RawParts<'_>,
    ) -> Result<Self> {
        parts.check(name, buffer, true)?;
        Ok(parts.assemble(name, buffer, true))
    }

    /// As [`from_raw_parts`](Self::from_raw_parts), but checked only in debug builds.
    ///
    /// # Safety
    ///
    /// `from_raw_parts` must accept these arguments. Kernels trust a layout, so with a wrong one
    /// they reach outside the buffer.
    #[track_caller]
    pub unsafe fn from_raw_parts_unchecked(
        name: &'a str,
        buffer: &'a Buffer,
        parts: RawParts<'_>,
    ) -> Self {
        debug_assert_eq!(parts.check(name, buffer, false), Ok(()));
        parts.assemble(name, buffer, false)
    }

    /// As [`from_raw_parts_mut`](Self::from_raw_parts_mut), but checked only in debug builds.
    ///
    /// # Safety
    ///
    /// `from_raw_parts_mut` must accept these arguments. Kernels trust a layout, so with a wrong one
    /// they race, or write outside the buffer.
    #[track_caller]
    pub unsafe fn from_raw_parts_mut_unchecked(
        name: &'a str,
        buffer: &'a Buffer,
        parts: RawParts<'_>,
    ) -> Self {
        debug_assert_eq!(parts.check(name, buffer, true), Ok(()));
        parts.assemble(name, buffer, true)
    }
}
