//! The types of block kernels, which the crate's root offers as `block`.

pub mod axes;
mod memory;
mod methods;
pub mod places;

use std::marker::PhantomData;

pub use axes::{BlockAxes, BlockAxis};
pub use memory::{LoadBlock, Output};

use super::hidden::{Finding, Findings, Intrinsic};
use super::value::{Form, TooLarge, Unread, Words};
use super::{Call, DeviceValue, Steps};

/// The most elements that a block holds, on every device.
pub const LARGEST_BLOCK: usize = crate::ir::LARGEST_BLOCK as usize;

/// Elements of type `E` that a workgroup holds together. `Axes` is `(A,)` or `(A, B)`, where each
/// is a [`Span`] or [`One`].
///
/// Operators and maths work element by element, between two blocks or with a scalar. An axis of
/// `One` stretches to meet a span, and a block of one axis counts as a row. Past a tensor's edge a
/// block has no elements, so nothing needs a mask.
///
/// ```
/// use tensor_core::block::{Block, One};
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn times_table<M, N>(#[block(8, 8)] y: &mut Tensor<u32, (M, N)>) {
///     let (rows, columns) = y.spans();
///     let down = Block::from_fn((rows, One), |(row, _)| row + 1);
///     let across = Block::from_fn(columns, |(column,)| column + 1);
///     y.store(down * across);
/// }
///
/// let mut y = Tensor::zeros(&Device::cpu(), (2, 3))?;
/// times_table::launch(&mut y)?;
/// assert_eq!(y.to_vec()?, [1, 2, 3, 2, 4, 6]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub struct Block<E, Axes>(PhantomData<fn() -> (E, Axes)>);

/// Up to `SIZE` neighbouring positions of the dimension `D`. `Span<D>` is a whole axis, from `..`.
///
/// ```
/// use tensor_core::block::Block;
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn ends<N>(#[block(2)] y: &mut Tensor<u32, (N,)>) {
///     let (own,) = y.spans();
///     y.store(Block::full(own, own.end()));
/// }
///
/// let mut y = Tensor::zeros(&Device::cpu(), (5,))?;
/// ends::launch(&mut y)?;
/// assert_eq!(y.to_vec()?, [2, 2, 4, 4, 5]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub struct Span<D, const SIZE: usize = { usize::MAX }>(PhantomData<fn() -> D>);

/// An axis with one position, which stretches to meet any span.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct One;

impl<E, Axes> Clone for Block<E, Axes> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E, Axes> Copy for Block<E, Axes> {}

impl<D, const SIZE: usize> Clone for Span<D, SIZE> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D, const SIZE: usize> Copy for Span<D, SIZE> {}

impl<D, const SIZE: usize> Span<D, SIZE> {
    /// The first position.
    pub fn start(self) -> Call<u32, OnBlocks> {
        Call::NEW
    }

    /// The position after the last, which is never past the axis's extent.
    pub fn end(self) -> Call<u32, OnBlocks> {
        Call::NEW
    }
}

impl<D, const SIZE: usize> Steps<Span<D, SIZE>> {
    /// Only the positions below `end`, so the last span may be shorter. It comes straight after
    /// `spans_along`.
    pub fn until(self, end: u32) -> Call<Self, OnBlocks> {
        let _ = end;
        Call::NEW
    }
}

#[diagnostic::do_not_recommend]
impl DeviceValue for One {
    fn __form() -> Form {
        <()>::__form()
    }

    fn __encode(&self, _: &mut Words) -> Result<(), TooLarge> {
        Ok(())
    }

    fn __decode(_: &mut Unread<'_>) -> Option<Self> {
        Some(Self)
    }
}

/// A method of blocks or spans, known by its name, with its generic arguments.
pub struct OnBlocks<T = (), const AXIS: i32 = 0, const SIZE: usize = 0>(PhantomData<T>);

impl<T: DeviceValue, const AXIS: i32, const SIZE: usize> Findings for OnBlocks<T, AXIS, SIZE> {
    fn collect(findings: &mut Vec<Finding>) {
        findings.push(Finding::Blocks(Intrinsic {
            name: None,
            form: Some(T::__form()),
            axis: AXIS,
            len: SIZE,
        }));
    }
}
