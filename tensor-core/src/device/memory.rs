//! How much memory a device holds, and how dropped tensors give theirs back.

use parking_lot::MutexGuard;

use super::ledger::StorageId;
use super::sharing::Witness;
use super::{Device, State};
use crate::backend::wgpu::{Buffer, Gpu};
use crate::error::Result;

/// The result of [`Device::memory_usage`], in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// Held by live tensors.
    pub in_use: u64,
    /// Kept for reuse.
    pub pooled: u64,
}

/// What is left of a tensor that was dropped while the device was locked.
pub type Dropped = (StorageId, Option<Buffer>);

impl Device {
    /// How much GPU memory tensors hold. The CPU device has no pool, and reports zeros.
    pub fn memory_usage(&self) -> MemoryUsage {
        let (in_use, pooled) = self
            .lock_and_release()
            .gpu
            .as_ref()
            .map(Gpu::memory)
            .unwrap_or_default();
        MemoryUsage { in_use, pooled }
    }

    /// Gives the buffers that are kept for reuse back to the driver.
    pub fn trim_memory(&self) -> Result<()> {
        let mut state = self.lock_and_release();
        state.gpu.as_mut().map_or(Ok(()), Gpu::trim)?;
        state.sweep();
        Ok(())
    }

    /// It never waits for the lock: wgpu runs a user's callbacks inside our calls, and they may drop tensors.
    pub(super) fn release(&self, id: StorageId, buffer: Option<Buffer>) {
        match self.0.state.try_lock() {
            Some(mut state) => state.release(id, buffer),
            None => self.0.dropped.lock().push((id, buffer)),
        }
    }

    /// Locks the device, and catches up with the tensors that were dropped while it was locked.
    pub(super) fn lock_and_release(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.state.lock();
        let dropped = std::mem::take(&mut *self.0.dropped.lock());
        dropped
            .into_iter()
            .for_each(|(id, buffer)| state.release(id, buffer));
        state
    }
}

impl State {
    fn release(&mut self, id: StorageId, buffer: Option<Buffer>) {
        // The user may still have shared memory, and wrap it again.
        if !buffer.as_ref().is_some_and(Buffer::is_shared) {
            self.ledger.forget(id);
        }
        if let Some((gpu, buffer)) = self.gpu.as_mut().zip(buffer) {
            gpu.release(buffer);
        }
    }

    /// The id that shared memory goes by, which is `fresh` if it has none yet.
    pub(super) fn share(&mut self, witness: Witness, fresh: StorageId) -> StorageId {
        if self.shared.is_due() {
            self.sweep();
        }
        self.shared.join(witness, fresh)
    }

    /// Forgets the shared memory that is gone, and its poison.
    fn sweep(&mut self) {
        for id in self.shared.sweep() {
            self.ledger.forget(id);
        }
    }
}
