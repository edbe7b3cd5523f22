//! What tensors and shapes offer to a block kernel.

use std::marker::PhantomData;

use super::axes::Holds;
use super::places::{BlockOf, Fills, Locates};
use super::{Block, OnBlocks, Span};
use crate::element::Element;
use crate::lang::hidden::Method;
use crate::lang::memory::marked;
use crate::lang::{Atomic, Call, Grid, Input, Scatter, Steps};
use crate::shape::{HasAxis, Shape};
use crate::tensor::Tensor;

/// A `#[block]` output. `Spans` has this workgroup's [`Span`] or index along each axis.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[kernel]
/// fn square<N>(#[block(256)] y: &mut Tensor<i32, (N,)>) {
///     y.store(y.load() * y.load());
/// }
///
/// let mut y = Tensor::from_slice(&Device::cpu(), (2,), &[3, -4])?;
/// square::launch(&mut y)?;
/// assert_eq!(y.to_vec()?, [9, 16]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub struct Output<E, S, Spans>(PhantomData<(E, S, Spans)>);

/// The spans of axis `AXIS` of shape `S`.
type SpansAlong<S, const AXIS: i32, const SIZE: usize> =
    Steps<Span<<S as HasAxis<AXIS>>::Dim, SIZE>>;

macro_rules! spans_along {
    () => {
        /// Inside a block kernel, spans of `SIZE` that cover an axis, to loop over. The last may be
        /// shorter.
        pub fn spans_along<const AXIS: i32, const SIZE: usize>(
            &self,
        ) -> Call<SpansAlong<S, AXIS, SIZE>, OnBlocks<(), AXIS, SIZE>>
        where
            S: HasAxis<AXIS>,
        {
            Call::NEW
        }
    };
}

macro_rules! spans {
    () => {
        /// This workgroup's span along each axis, or its typed index where the marker has a literal
        /// `1`.
        pub fn spans(&self) -> Call<Spans, OnBlocks> {
            Call::NEW
        }
    };
}

impl<E: Element, S: Shape, R> Tensor<E, S, R> {
    spans_along!();
}

/// Gives inputs `load`. It is a trait so as not to hide a `load` of your own.
///
/// Block kernels have it in scope, as do helpers that name [`Block`] or [`Span`].
pub trait LoadBlock<E, S>: IsTensor {
    /// The block at a span or an index of each axis. An index drops its axis, and is a fault if it
    /// is out of range.
    fn load<At: Locates<S, Axes>, Axes>(&self, at: At) -> Call<Block<E, Axes>, OnBlocks> {
        let _ = at;
        Call::NEW
    }
}

impl<E: Element, S: Shape, R> LoadBlock<E, S> for Tensor<E, S, R> {}

/// Being unnameable, it seals [`LoadBlock`].
pub trait IsTensor {}

impl<E, S, R> IsTensor for Tensor<E, S, R> {}

impl<E: Element, S: Shape, R, Spans: BlockOf<S>> Input<E, S, R, marked::Block<Spans>> {
    spans!();

    /// What `load()` with no argument becomes.
    #[doc(hidden)]
    pub fn __load_own(&self) -> Call<Block<E, Spans::Axes>, OnBlocks> {
        Call::NEW
    }
}

impl<S: Shape, Marker> Grid<S, Marker> {
    spans_along!();
}

impl<S: Shape, Spans> Grid<S, marked::Block<Spans>> {
    spans!();
}

impl<E, S, Spans: BlockOf<S>> Output<E, S, Spans> {
    spans!();
    spans_along!();

    /// The number of elements along an axis of the whole tensor.
    pub fn extent<const AXIS: i32>(&self) -> Call<u32, Method<(), AXIS>>
    where
        S: HasAxis<AXIS>,
    {
        Call::NEW
    }

    /// The number of elements along every axis of the whole tensor.
    pub fn extents(&self) -> Call<S::Plain>
    where
        S: Shape,
    {
        Call::NEW
    }

    /// This workgroup's block, as it is now.
    pub fn load(&self) -> Call<Block<E, Spans::Axes>, OnBlocks> {
        Call::NEW
    }

    /// Sets this workgroup's block. An output of one span also takes a reduction's result, which
    /// has `One` beside that span.
    pub fn store<B, Found, Mute>(&mut self, block: B) -> Call<(), OnBlocks>
    where
        B: Holds<E, Axes = Found>,
        Found: Fills<Spans::Axes, Mute>,
    {
        let _ = block;
        Call::NEW
    }
}

impl<E: Element, S: Shape> Scatter<E, S> {
    spans_along!();

    /// Inside a block kernel, atomically adds each element of `block` to its place at a span or an
    /// index of each axis. Floats are added in no fixed order.
    ///
    /// ```
    /// use tensor_core::prelude::*;
    ///
    /// #[kernel]
    /// fn column_sums<M, N>(#[block(2, 64)] x: &Tensor<i32, (M, N)>, #[scatter] sums: &mut Tensor<i32, (N,)>) {
    ///     let (_, columns) = x.spans();
    ///     sums.add_block(columns, x.load().sum_along::<0>());
    /// }
    ///
    /// let device = Device::cpu();
    /// let mut sums = Tensor::zeros(&device, (2,))?;
    /// column_sums::launch(&Tensor::from_slice(&device, (3, 2), &[1, 10, 2, 20, 3, 30])?, &mut sums)?;
    /// assert_eq!(sums.to_vec()?, [6, 60]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn add_block<At, B, Axes, Found, Mute>(&mut self, at: At, block: B) -> Call<(), OnBlocks>
    where
        E: Atomic,
        At: Locates<S, Axes>,
        B: Holds<E, Axes = Found>,
        Found: Fills<Axes, Mute>,
    {
        let _ = (at, block);
        Call::NEW
    }
}
