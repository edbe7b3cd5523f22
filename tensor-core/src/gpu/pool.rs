//! Reuses whole buffers. wgpu tracks use per buffer, so tensors can't share one.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::{Connection, Gpu};
use crate::error::Result;

/// The pool may keep this much, or as much as was ever in use at once if that is more.
const ALWAYS_KEEP: u64 = 64 << 20;
const SMALLEST: u64 = 256;

pub fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

pub struct Buffer {
    pub(super) raw: wgpu::Buffer,
    pub(super) id: u64,
}

pub struct Pool {
    free: FxHashMap<u64, Vec<Buffer>>,
    free_bytes: u64,
    used_bytes: u64,
    peak_bytes: u64,
    largest: u64,
}

impl Pool {
    pub(super) fn new(connection: &Connection) -> Self {
        let limits = connection.device.limits();
        let largest = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / 16 * 16;
        Self { free: FxHashMap::default(), free_bytes: 0, used_bytes: 0, peak_bytes: 0, largest }
    }

    /// Sizes step by an eighth of their power of two, so that similar tensors share buffers.
    fn size_for(&self, bytes: u64) -> u64 {
        let bytes = bytes.max(SMALLEST);
        bytes.next_multiple_of(1 << (bytes.ilog2() - 3)).min(self.largest)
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
            if self.pool.free_bytes > ALWAYS_KEEP.max(self.pool.peak_bytes) {
                self.trim()?;
            }
            let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
            let create = |gpu: &Self| gpu.connection.buffer("tensor", size, usage);
            let raw = create(self).or_else(|_| self.trim().and_then(|()| create(self)))?;
            Buffer { raw, id: next_id() }
        };
        self.pool.used_bytes += size;
        self.pool.peak_bytes = self.pool.peak_bytes.max(self.pool.used_bytes);
        Ok(buffer)
    }

    /// Queued work may still use the buffer, but so is any later use queued behind it.
    pub fn release(&mut self, buffer: Buffer) {
        let size = buffer.raw.size();
        self.pool.used_bytes -= size;
        self.pool.free_bytes += size;
        self.pool.free.entry(size).or_default().push(buffer);
    }

    /// Gives the unused buffers back to the driver.
    pub fn trim(&mut self) -> Result<()> {
        self.pool.free.clear();
        self.pool.free_bytes = 0;
        self.batch.forget_bind_groups();
        self.wait()
    }

    /// The bytes in tensors, and the bytes kept for reuse.
    pub fn memory(&self) -> (u64, u64) {
        (self.pool.used_bytes, self.pool.free_bytes)
    }
}
