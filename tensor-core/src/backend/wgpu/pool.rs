//! Reuses whole buffers. wgpu tracks use per buffer, so tensors can't share one.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;
use wgpu::BufferUsages as Usages;

use super::abilities::largest_buffer;
use super::{Connection, Gpu};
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
    /// Whether a user's own code has it too. Changed only under the lock.
    pub(super) is_shared: AtomicBool,
}

impl Buffer {
    pub fn is_shared(&self) -> bool {
        self.is_shared.load(Relaxed)
    }

    /// Whether it ends inside a vector of 16 bytes, as only a user's buffer can.
    pub fn is_ragged(&self) -> bool {
        !self.bound.is_multiple_of(16)
    }
}

pub struct Pool {
    free: FxHashMap<u64, Vec<Buffer>>,
    free_bytes: u64,
    used_bytes: u64,
    peak_bytes: u64,
    largest: u64,
    /// The most that it may take from the driver.
    limit: u64,
}

impl Pool {
    pub(super) fn new(connection: &Connection) -> Self {
        let largest = largest_buffer(&connection.device.limits());
        Self {
            free: FxHashMap::default(),
            free_bytes: 0,
            used_bytes: 0,
            peak_bytes: 0,
            largest,
            limit: u64::MAX,
        }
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
    pub fn allocate(&mut self, bytes: u64) -> Result<Buffer> {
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
                self.trim()?;
            }
            room.ok_or(Error::OutOfMemory { bytes: size })?;
            Buffer {
                raw: self.make_room_for("tensor", size, POOLED_USAGE)?,
                id: next_id(),
                bound: size,
                is_counted: true,
                is_shared: AtomicBool::new(false),
            }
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
            self.trim()?;
            self.connection.buffer(label, size, usage)
        })
    }

    /// Takes a buffer back. Queued work may still use it, but any later use is queued behind that.
    pub fn release(&mut self, buffer: Buffer) {
        if buffer.is_counted {
            self.pool.used_bytes -= buffer.bound;
        }
        if buffer.is_shared() {
            self.stand_ins.leave(&buffer.raw);
            self.binder.bind_groups.forget_buffer(buffer.id);
            return;
        }
        self.pool.free_bytes += buffer.bound;
        self.pool.free.entry(buffer.bound).or_default().push(buffer);
    }

    /// Gives the unused buffers back to the driver.
    pub fn trim(&mut self) -> Result<()> {
        self.pool.free.clear();
        self.pool.free_bytes = 0;
        *self.spare_staging.lock() = None;
        self.binder.bind_groups.clear();
        self.wait()
    }

    pub fn limit_memory(&mut self, bytes: u64) {
        self.pool.limit = bytes;
    }

    /// The bytes in tensors, and the bytes kept for reuse.
    pub fn memory(&self) -> (u64, u64) {
        (self.pool.used_bytes, self.pool.free_bytes)
    }
}
