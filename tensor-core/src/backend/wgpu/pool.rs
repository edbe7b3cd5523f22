//! Tensors' buffers. wgpu tracks use per buffer, so tensors can't share one.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use wgpu::BufferUsages as Usages;

use super::Gpu;
use crate::backend::pool::{Pool, Pooling};
use crate::backend::{Allocation, Backend, Ending};
use crate::error::Result;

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

impl Pooling for Gpu {
    #[inline]
    fn pool(&mut self) -> &mut Pool {
        &mut self.pool
    }

    fn create(&mut self, size: u64) -> Result<Allocation> {
        let buffer = Buffer {
            raw: self.connection.buffer("tensor", size, POOLED_USAGE)?,
            id: next_id(),
            bound: size,
            is_counted: true,
        };
        Ok(Allocation::new(buffer, Ending::Usual))
    }

    fn free_spares(&mut self) -> Result<()> {
        self.trim();
        self.wait()
    }
}

impl Gpu {
    /// A new buffer. If memory is short, the pool gives up its own.
    pub(super) fn make_room_for(
        &mut self,
        label: &str,
        size: u64,
        usage: Usages,
    ) -> Result<wgpu::Buffer> {
        self.with_room(|this| this.connection.buffer(label, size, usage))
    }

    /// A browser would keep a dropped buffer until its next garbage collection.
    pub(super) fn destroy_spares(&mut self) {
        // What has been submitted may go on using them. A failure shows at the next call.
        drop(self.submit());
        for spare in self.pool.spares() {
            spare.buffer::<Buffer>().raw.destroy();
        }
    }

    pub(super) fn return_buffer(&mut self, allocation: Allocation) {
        let buffer: &Buffer = allocation.buffer();
        let size = buffer.bound;
        if !allocation.is_shared() {
            return self.pool.keep(allocation, size);
        }
        if buffer.is_counted {
            self.pool.forget(size);
        }
        self.stand_ins.leave(&buffer.raw);
        self.binder.bind_groups.forget_buffer(buffer.id);
    }
}
