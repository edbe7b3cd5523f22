//! Keeps the buffers of dropped tensors for new ones, since a driver is slow to allocate.

use rustc_hash::FxHashMap;

use super::{Allocation, MemoryUsage};
use crate::error::{Error, Result};

/// The pool may keep this much, or as much as was ever in use at once if that is more.
const ALWAYS_KEEP: u64 = 64 << 20;
const SMALLEST: u64 = 256;

pub struct Pool {
    free: FxHashMap<u64, Vec<Allocation>>,
    free_bytes: u64,
    used_bytes: u64,
    peak_bytes: u64,
    largest: u64,
    /// The most that it may take from the driver.
    pub limit: u64,
}

impl Pool {
    pub fn new(largest: u64) -> Self {
        Self {
            free: FxHashMap::default(),
            free_bytes: 0,
            used_bytes: 0,
            peak_bytes: 0,
            largest,
            limit: u64::MAX,
        }
    }

    pub fn usage(&self) -> MemoryUsage {
        MemoryUsage {
            in_use: self.used_bytes,
            pooled: self.free_bytes,
        }
    }

    pub fn spares(&self) -> impl Iterator<Item = &Allocation> {
        self.free.values().flatten()
    }

    pub fn empty(&mut self) {
        self.free.clear();
        self.free_bytes = 0;
    }

    /// Takes a buffer back. Queued work may still use it, but any later use is queued behind that.
    pub fn keep(&mut self, allocation: Allocation, size: u64) {
        self.forget(size);
        self.free_bytes += size;
        self.free.entry(size).or_default().push(allocation);
    }

    /// Stops counting a buffer that won't come back.
    pub fn forget(&mut self, size: u64) {
        self.used_bytes -= size;
    }

    /// Sizes step by an eighth of their power of two, so that similar tensors share buffers.
    fn size_for(&self, bytes: u64) -> u64 {
        let bytes = bytes.max(SMALLEST);
        bytes
            .next_multiple_of(1 << (bytes.ilog2() - 3))
            .min(self.largest)
    }
}

/// A back end whose tensors come from a [`Pool`].
pub trait Pooling {
    fn pool(&mut self) -> &mut Pool;

    /// A buffer from the driver.
    fn create(&mut self, size: u64) -> Result<Allocation>;

    /// Gives the unused buffers back to the driver, and waits until it has them.
    fn free_spares(&mut self) -> Result<()>;

    /// A buffer of at least `bytes`, which may still hold another tensor's data.
    fn take_buffer(&mut self, bytes: u64) -> Result<Allocation> {
        let pool = self.pool();
        let size = pool.size_for(bytes);
        let buffer = if let Some(buffer) = pool.free.get_mut(&size).and_then(Vec::pop) {
            pool.free_bytes -= size;
            buffer
        } else {
            let room = pool.limit.checked_sub(pool.used_bytes + size);
            let allowance = ALWAYS_KEEP.max(pool.peak_bytes);
            if room.is_none_or(|room| pool.free_bytes > allowance.min(room)) {
                self.free_spares()?;
            }
            room.ok_or(Error::OutOfMemory { bytes: size })?;
            self.with_room(|this| this.create(size))?
        };
        let pool = self.pool();
        pool.used_bytes += size;
        pool.peak_bytes = pool.peak_bytes.max(pool.used_bytes);
        Ok(buffer)
    }

    /// If `attempt` fails, as it does when memory is short, the pool gives up its own for another.
    #[inline]
    fn with_room<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        attempt(self).or_else(|error| {
            let spare = self.pool().free_bytes;
            log::debug!("the pool gives back {spare} bytes, because {error}");
            self.free_spares()?;
            attempt(self)
        })
    }
}
