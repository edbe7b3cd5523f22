//! Memory on the card.

use std::sync::Arc;

use super::Cuda;
use super::context::Context;
use super::driver::Pointer;
use crate::backend::pool::{Pool, Pooling};
use crate::backend::{Allocation, Backend, Ending};
use crate::error::Result;

/// What every [`Allocation`] holds. Tensors that wrap one address share it.
pub type Buffer = Arc<Memory>;

pub struct Memory {
    pub context: Arc<Context>,
    pub pointer: Pointer,
    pub size: u64,
    /// Whether we allocated it, and so free it.
    pub is_ours: bool,
}

impl Memory {
    pub fn new(context: &Arc<Context>, size: u64) -> Result<Self> {
        let mut pointer = 0;
        // SAFETY: it writes one pointer.
        context.allocating(size, |driver| unsafe {
            (driver.allocate)(&mut pointer, size as usize)
        })?;
        Ok(Self {
            context: context.clone(),
            pointer,
            size,
            is_ours: true,
        })
    }

    /// Queues zeros for the first `bytes`. A failure loses the device, which the next call reports.
    pub fn clear(&self, bytes: usize) {
        let stream = self.context.stream;
        let bytes = bytes.min(self.size as usize);
        // SAFETY: the bytes lie in this memory.
        let _ = self
            .context
            .vital(|driver| unsafe { (driver.fill)(self.pointer, 0, bytes, stream) });
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.is_ours {
            self.context.drain();
            // SAFETY: it is ours, and no work uses it any more.
            self.context
                .dispose(|driver| unsafe { (driver.free)(self.pointer) });
        }
    }
}

impl Pooling for Cuda {
    #[inline]
    fn pool(&mut self) -> &mut Pool {
        &mut self.pool
    }

    fn create(&mut self, size: u64) -> Result<Allocation> {
        let memory = Memory::new(&self.context, size)?;
        Ok(Allocation::new(Buffer::new(memory), Ending::Usual))
    }

    fn free_spares(&mut self) -> Result<()> {
        self.trim();
        self.check()
    }
}
