//! How much memory a device holds, and how dropped tensors give theirs back.

use parking_lot::MutexGuard;

use super::ledger::StorageId;
use super::{Device, State};
use crate::backend::{Allocation, MemoryUsage, Witness};
use crate::error::Result;

/// What is left of a tensor that was dropped while the device was locked.
pub type Dropped = (Option<StorageId>, Option<Allocation>);

impl Device {
    /// How much GPU memory tensors hold. The CPU device has no pool, and reports zeros.
    pub fn memory_usage(&self) -> MemoryUsage {
        self.lock_and_release().backend.memory_usage()
    }

    /// Gives the buffers that are kept for reuse back to the driver.
    pub fn trim_memory(&self) -> Result<()> {
        self.lock_and_release().backend.trim();
        if self.can_block() {
            self.sync()?;
        }
        self.lock_and_release().sweep();
        Ok(())
    }

    /// It never waits for the lock: a driver may run a user's callbacks inside our calls, and they may drop tensors.
    pub(super) fn release(&self, id: Option<StorageId>, allocation: Option<Allocation>) {
        match self.0.state.try_lock() {
            Some(mut state) => state.release(id, allocation),
            None => self.0.dropped.lock().push((id, allocation)),
        }
    }

    /// Locks the device, and catches up with the tensors that were dropped while it was locked.
    pub(super) fn lock_and_release(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.state.lock();
        let dropped = std::mem::take(&mut *self.0.dropped.lock());
        dropped
            .into_iter()
            .for_each(|(id, allocation)| state.release(id, allocation));
        state
    }
}

impl State {
    fn release(&mut self, id: Option<StorageId>, allocation: Option<Allocation>) {
        // The user may still have shared memory, and wrap it again.
        if let Some(id) = id.filter(|_| !allocation.as_ref().is_some_and(Allocation::is_shared)) {
            self.ledger.forget(id);
        }
        // Clones are dropped only here, under the lock, so exactly one of them is the last.
        if let Some(allocation) = allocation.filter(Allocation::is_last) {
            self.backend.release(allocation);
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
