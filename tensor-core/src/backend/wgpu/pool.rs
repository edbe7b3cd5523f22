//! Reuses whole buffers. wgpu tracks use per buffer, so tensors can't share one.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;
use wgpu::BufferUsages as Usages;

use super::Gpu;
use crate::backend::{Allocation, Backend, Ending, MemoryUsage};
use crate::error::{Error, Result};

/// The pool may keep this much, or as much as was ever in use at once if that is more.
const ALWAYS_KEEP: u64 = 64 << 20;
const SMALLEST: u64 = 256;

/// What a tensor's buffer must allow.
pub const TENSOR_USAGE: Usages = Usages::STORAGE
    .union(Usages::COPY_SRC)
    .union(Usages::COPY_DST);
/// Any tensor may be lent to a render pass.
pub const POOLED_USAGE: Usages = TENSOR_USAGE.union(Usages::VERTEX).union(Usages::INDEX);

pub fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

pub struct Buffer {
    pub(super) raw: wgpu::Buffer,
    pub(super) id: u64,
    /// The bytes that shaders are given.
    pub(super) bound: u64,
    /// Whether the pool made it, and counts it as in use.
    pub(super) is_counted: bool,
}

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
    pub(super) fn new(largest: u64) -> Self {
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

    pub fn empty(&mut self) {
        self.free.clear();
        self.free_bytes = 0;
    }

    /// Sizes step by an eighth of their power of two, so that similar tensors share buffers.
    fn size_for(&self, bytes: u64) -> u64 {
        let bytes = bytes.max(SMALLEST);
        bytes
            .next_multiple_of(1 << (bytes.ilog2() - 3))
            .min(self.largest)
    }
}

impl Gpu {
    /// A buffer of at least `bytes`, which may still hold another tensor's data.
    pub(super) fn take_buffer(&mut self, bytes: u64) -> Result<Allocation> {
        self.check()?;
        let size = self.pool.size_for(bytes);
        let buffer = if let Some(buffer) = self.pool.free.get_mut(&size).and_then(Vec::pop) {
            self.pool.free_bytes -= size;
            buffer
        } else {
            let room = self.pool.limit.checked_sub(self.pool.used_bytes + size);
            if room.is_none_or(|room| {
                self.pool.free_bytes > ALWAYS_KEEP.max(self.pool.peak_bytes).min(room)
            }) {
                self.free_spares()?;
            }
            room.ok_or(Error::OutOfMemory { bytes: size })?;
            let buffer = Buffer {
                raw: self.make_room_for("tensor", size, POOLED_USAGE)?,
                id: next_id(),
                bound: size,
                is_counted: true,
            };
            Allocation::new(buffer, Ending::Usual)
        };
        self.pool.used_bytes += size;
        self.pool.peak_bytes = self.pool.peak_bytes.max(self.pool.used_bytes);
        Ok(buffer)
    }

    /// A new buffer. If memory is short, the pool gives up its own.
    pub(super) fn make_room_for(
        &mut self,
        label: &str,
        size: u64,
        usage: Usages,
    ) -> Result<wgpu::Buffer> {
        self.connection.buffer(label, size, usage).or_else(|_| {
            log::debug!(
                "no room for {size} bytes, so the pool gives back {}",
                self.pool.free_bytes
            );
            self.free_spares()?;
            self.connection.buffer(label, size, usage)
        })
    }

    /// Takes a buffer back. Queued work may still use it, but any later use is queued behind that.
    pub(super) fn return_buffer(&mut self, allocation: Allocation) {
        let buffer: &Buffer = allocation.buffer();
        if buffer.is_counted {
            self.pool.used_bytes -= buffer.bound;
        }
        if allocation.is_shared() {
            self.stand_ins.leave(&buffer.raw);
            self.binder.bind_groups.forget_buffer(buffer.id);
        } else {
            self.pool.free_bytes += buffer.bound;
            self.pool
                .free
                .entry(buffer.bound)
                .or_default()
                .push(allocation);
        }
    }

    /// Gives the unused buffers back to the driver, and waits until it has them.
    pub(super) fn free_spares(&mut self) -> Result<()> {
        self.trim();
        self.wait()
    }
}
