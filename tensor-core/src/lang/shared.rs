//! Memory that a workgroup shares.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::hidden::Method;
use super::{Call, DeviceValue};

/// An array of `N` items that all invocations of a workgroup see.
///
/// Put a [`barrier`](super::barrier) between a write and another invocation's read. `T` may itself
/// be an array, and `N` may be computed from const parameters, as in
/// `Shared::<f32, { ROWS * COLUMNS }>::new()`. Helpers take any length as a [`SharedSlice`].
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[kernel(workgroup = 4)]
/// fn rotate<N>(x: &Tensor<u32, (N,)>, #[tile(4)] y: &mut Tensor<u32, (N,)>) {
///     let mut block = Shared::<u32, 4>::new();
///     let (start,) = y.origin();
///     block[local_id()] = x.get_or(start + local_id(), 0);
///     barrier();
///     y[local_id()] = block[(local_id() + 1) % 4];
/// }
///
/// let device = Device::cpu();
/// let mut y = Tensor::zeros(&device, (4,))?;
/// rotate::launch(&Tensor::from_slice(&device, (4,), &[1, 2, 3, 4])?, &mut y)?;
/// assert_eq!(y.to_vec()?, [2, 3, 4, 1]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub struct Shared<T, const N: usize>(SharedSlice<T>);

/// A [`Shared`] array of any length.
///
/// It has `get`, `iter` and `iter_mut`. A part of it, such as `&mut shared[a..b]`, is a Rust slice.
pub struct SharedSlice<T>(PhantomData<T>);

impl<T: DeviceValue, const N: usize> Shared<T, N> {
    /// Unwritten memory. Reading an item before writing it is a fault: see [`analysis`](crate::analysis).
    pub fn new() -> Call<Self, Method<T, 0, N>> {
        Call::NEW
    }

    /// Memory filled with zeros. It waits at a barrier.
    pub fn zeroed() -> Call<Self, Method<T, 0, N>, super::hidden::Yes> {
        Call::NEW
    }
}

impl<T, const N: usize> Deref for Shared<T, N> {
    type Target = SharedSlice<T>;

    fn deref(&self) -> &SharedSlice<T> {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for Shared<T, N> {
    fn deref_mut(&mut self) -> &mut SharedSlice<T> {
        &mut self.0
    }
}

impl<T> SharedSlice<T> {
    /// The number of items, as a constant.
    pub fn len(&self) -> Call<u32> {
        Call::NEW
    }
}
