//! A tensor's memory, and each thread's window on it.

use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;

use super::vector::Vector;
use crate::error::{Result, reserve};

pub struct Buffer(Box<[UnsafeCell<Vector>]>);

// SAFETY: it is reached only through `window`, whose callers keep threads apart.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub fn new(bytes: usize) -> Result<Self> {
        let len = bytes.div_ceil(size_of::<Vector>());
        let mut vectors = reserve(len)?;
        vectors.resize_with(len, || UnsafeCell::new(Vector::ZERO));
        Ok(Self(vectors.into()))
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }

    /// # Safety
    ///
    /// While the window is in use, `sharing` holds, for every window on the buffer.
    pub unsafe fn window(&self, sharing: Sharing) -> Window<'_> {
        Window {
            start: UnsafeCell::raw_get(self.0.as_ptr()),
            bytes: self.bytes(),
            sharing,
            memory: PhantomData,
        }
    }
}

/// What the threads do with a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// None writes it.
    Unchanging,
    /// None writes an element that another uses.
    Apart,
    /// They may write the very same elements.
    Contested,
}

/// Memory that one thread reads and writes. Whatever lies outside reads as zero, and is not written.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    start: *mut Vector,
    bytes: usize,
    sharing: Sharing,
    memory: PhantomData<&'a Cell<Vector>>,
}

impl<'a> Window<'a> {
    pub fn on(vectors: &'a mut [Vector]) -> Self {
        Self {
            start: vectors.as_mut_ptr(),
            bytes: size_of_val(vectors),
            sharing: Sharing::Apart,
            memory: PhantomData,
        }
    }

    /// All of it, unless it is contested: then nothing, so that callers go element by element.
    #[inline(always)]
    pub fn cells<T: Stored>(self) -> &'a [Cell<T>] {
        let is_contested = self.sharing == Sharing::Contested;
        let bytes = if is_contested { 0 } else { self.bytes };
        // SAFETY: the memory is initialised, aligned for any `Stored`, and only ever shared.
        unsafe { std::slice::from_raw_parts(self.start.cast(), bytes / size_of::<T>()) }
    }

    /// All of it, if it is unchanging.
    #[inline]
    pub fn vectors(self) -> Option<&'a [Vector]> {
        let len = self.bytes / size_of::<Vector>();
        // SAFETY: the memory is initialised, and nothing writes it while the window is in use.
        let vectors = || unsafe { std::slice::from_raw_parts(self.start.cast_const(), len) };
        (self.sharing == Sharing::Unchanging).then(vectors)
    }

    #[inline(always)]
    fn atomic<T: Stored>(self, index: usize) -> Option<&'a T::Atomic> {
        // SAFETY: as for `cells`. An atomic has the size of its integer, and is aligned to that.
        let atomics: &[T::Atomic] =
            unsafe { std::slice::from_raw_parts(self.start.cast(), self.bytes / size_of::<T>()) };
        atomics.get(index)
    }

    #[inline(always)]
    pub fn read<T: Stored>(self, index: usize) -> T {
        self.atomic::<T>(index).map_or(T::zeroed(), T::load)
    }

    #[inline(always)]
    pub fn write<T: Stored>(self, index: usize, value: T) {
        if let Some(atomic) = self.atomic::<T>(index) {
            value.store(atomic);
        }
    }

    /// Changes an element as one act, and gives what it was.
    #[inline(always)]
    pub fn update<T: Stored>(self, index: usize, change: impl Fn(T) -> T) -> T {
        match self.atomic::<T>(index) {
            Some(atomic) if self.sharing == Sharing::Contested => T::update(atomic, change),
            _ => {
                let old = self.read(index);
                self.write(index, change(old));
                old
            }
        }
    }
}

/// An integer of an element's size.
pub trait Stored: Pod + PartialEq + Into<u64> {
    type Atomic: 'static;

    fn truncated(bits: u64) -> Self;
    fn load(atomic: &Self::Atomic) -> Self;
    fn store(self, atomic: &Self::Atomic);
    fn update(atomic: &Self::Atomic, change: impl Fn(Self) -> Self) -> Self;

    /// Its bits in a lane.
    #[inline(always)]
    fn word(self) -> u32 {
        self.into() as u32
    }

    #[inline(always)]
    fn of_word(bits: u32) -> Self {
        Self::truncated(bits.into())
    }
}

macro_rules! stored {
    ($($ty:ty: $atomic:ty),*) => {$(
        impl Stored for $ty {
            type Atomic = $atomic;

            #[inline(always)]
            fn truncated(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn load(atomic: &$atomic) -> Self {
                atomic.load(Relaxed)
            }

            #[inline(always)]
            fn store(self, atomic: &$atomic) {
                atomic.store(self, Relaxed)
            }

            #[inline(always)]
            fn update(atomic: &$atomic, change: impl Fn(Self) -> Self) -> Self {
                // Writing what is there already would only take the line from other cores.
                let changed = |old| Some(change(old)).filter(|&new| new != old);
                atomic.fetch_update(Relaxed, Relaxed, changed).unwrap_or_else(|old| old)
            }
        }
    )*};
}

stored!(u8: AtomicU8, u16: AtomicU16, u32: AtomicU32, u64: AtomicU64);
