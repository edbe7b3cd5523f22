//! A view whose rank is a value, for the ops that fold any shape into the rank of their kernel.

use super::operand::Identical;
use crate::error::{Error, Result};
use crate::prelude::*;
use crate::shape::Extents;

pub(crate) type View3<'a, E> = View<'a, E, (usize, usize, usize)>;

#[derive(Clone, Copy)]
pub(crate) struct Operand<'a, E> {
    /// Holds the storage and the offset.
    start: View<'a, E, ()>,
    pub extents: Extents,
    pub strides: Extents,
}

/// An element type that `Found` equals. Ops state it to report a mismatch in their own words, and
/// in this direction it lets an operand's type be inferred.
#[diagnostic::on_unimplemented(
    message = "this op's operands must all hold `{Self}`, but one holds `{Found}`",
    label = "convert it with `.cast::<{Self}>()?`"
)]
pub trait AcceptsElement<Found>: Identical<Found> {}

#[diagnostic::do_not_recommend]
impl<E> AcceptsElement<E> for E {}

/// As [`AcceptsElement`], for a shape.
#[diagnostic::on_unimplemented(
    message = "this operand must have shape `{Self}`, but has `{Found}`",
    label = "`with_dims` renames dimensions"
)]
pub trait AcceptsShape<Found>: Identical<Found> {}

#[diagnostic::do_not_recommend]
impl<S> AcceptsShape<S> for S {}

/// Fails unless two arguments have one extent for `dimension`.
pub(crate) fn agree(
    kernel: &'static str,
    dimension: &'static str,
    (first, expected): (&'static str, usize),
    (argument, found): (&'static str, usize),
) -> Result<()> {
    if expected == found {
        Ok(())
    } else {
        Err(Error::ExtentMismatch {
            kernel,
            dimension,
            first,
            expected,
            argument,
            found,
        })
    }
}

impl<'a, E: Element> Operand<'a, E> {
    pub fn of<S: Shape, R, L>(view: View<'a, E, S, R, L>) -> Self {
        Self {
            start: view.relaid((), view.offset, Extents::default()),
            extents: view.shape.extents(),
            strides: view.strides,
        }
    }

    /// An operand whose element type the caller has required to be `E`.
    pub fn same(tensor: &'a (impl AsView + super::Holds<E>)) -> Self {
        let Operand {
            start,
            extents,
            strides,
        } = Operand::of(tensor.view());
        Self {
            start: start.retyped(),
            extents,
            strides,
        }
    }

    pub fn device(&self) -> &'a Device {
        self.start.device()
    }

    pub fn swapped(mut self, a: usize, b: usize) -> Self {
        self.extents.swap(a, b);
        self.strides.swap(a, b);
        self
    }

    pub fn check_shape(&self, name: &str, expected: &Extents) -> Result<()> {
        if self.extents == *expected {
            return Ok(());
        }
        let [expected, found] =
            [expected, &self.extents].map(|extents| format!("shape {extents:?}"));
        Err(Error::TensorMismatch {
            tensor: name.into(),
            expected,
            found,
        })
    }

    /// The same memory under other extents and strides, which the caller keeps in bounds.
    pub fn laid_out<S: Shape, const RANK: usize>(
        self,
        shape: S,
        strides: [usize; RANK],
    ) -> View<'a, E, S> {
        self.start
            .relaid(shape, self.start.offset, Extents::from(strides))
    }

    /// A view without elements, which stands in for an absent operand: its lines read as zeros.
    pub fn nothing<S: Shape, const RANK: usize>(self, shape: S) -> View<'a, E, S> {
        self.start.relaid(shape, 0, Extents::from([0; RANK]))
    }

    /// The extents and strides, with axes of extent 1 put in front.
    pub fn padded<const RANK: usize>(self) -> ([usize; RANK], [usize; RANK]) {
        let (mut extents, mut strides, first) = ([1; RANK], [0; RANK], RANK - self.extents.len());
        extents[first..].copy_from_slice(&self.extents);
        strides[first..].copy_from_slice(&self.strides);
        (extents, strides)
    }

    pub fn as_vector(self) -> View<'a, E, (usize,)> {
        self.laid_out((self.extents[0],), [self.strides[0]])
    }

    /// The extent and stride of `axes` as one, if they step through memory evenly.
    pub fn merged(&self, axes: std::ops::Range<usize>) -> Option<(usize, usize)> {
        if self.extents.contains(&0) {
            return Some((self.extents[axes].iter().product(), 0));
        }
        axes.rev().filter(|&axis| self.extents[axis] > 1).try_fold(
            (1, 0),
            |(extent, stride), axis| match extent {
                1 => Some((self.extents[axis], self.strides[axis])),
                _ => (self.strides[axis] == extent * stride)
                    .then_some((extent * self.extents[axis], stride)),
            },
        )
    }

    /// Three axes, split at `cuts`, if no copy is needed.
    pub fn try_folded(self, [first, second]: [usize; 2]) -> Option<View3<'a, E>> {
        let (a, b, c) = (
            self.merged(0..first)?,
            self.merged(first..second)?,
            self.merged(second..self.extents.len())?,
        );
        Some(self.laid_out((a.0, b.0, c.0), [a.1, b.1, c.1]))
    }

    /// Three axes, split at `cuts`. If the strides don't allow that, `copy` gets a contiguous copy.
    pub fn folded<'b>(
        self,
        cuts: [usize; 2],
        copy: &'b mut Option<Tensor<E, (usize,)>>,
    ) -> Result<View3<'b, E>>
    where
        'a: 'b,
    {
        self.try_folded(cuts)
            .map_or_else(|| self.fold_copy(cuts, copy), Ok)
    }

    /// Puts a contiguous copy in `copy`, and gives its three axes, split at `cuts`.
    pub fn fold_copy(
        self,
        cuts: [usize; 2],
        copy: &mut Option<Tensor<E, (usize,)>>,
    ) -> Result<View3<'_, E>> {
        let size = |axes: std::ops::Range<usize>| self.extents[axes].iter().product::<usize>();
        let (a, b, c) = (
            size(0..cuts[0]),
            size(cuts[0]..cuts[1]),
            size(cuts[1]..self.extents.len()),
        );
        Ok(Operand::of(Tensor::view(copy.insert(self.copied()?)))
            .laid_out((a, b, c), [b * c, c, 1]))
    }

    /// The elements in row-major order.
    pub fn copied(self) -> Result<Tensor<E, (usize,)>> {
        let ([a, b, c, d, e, f], strides) = self.padded();
        let copy = self.laid_out((a, b, c, d, e, f), strides).contiguous()?;
        let len = copy.len();
        copy.reshape((len,))
    }
}
