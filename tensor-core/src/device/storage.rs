//! One tensor's memory on a device.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::ledger::{Span, StorageId};
use super::{Device, State, capture};
use crate::backend::{Allocation, Backend, Ending, Witness};
use crate::error::{Error, Result};

pub struct Storage {
    device: Device,
    pub(super) id: StorageId,
    /// An empty tensor never reaches the back end.
    allocation: Option<Allocation>,
    bytes: usize,
    /// Whether it stands for zeros that have not been written yet. Changed only under the lock.
    pub(super) owes_zeros: AtomicBool,
}

impl Storage {
    /// Memory that reads as zeros.
    pub(crate) fn zeroed(device: &Device, bytes: usize) -> Result<Self> {
        let mut storage = Self::unwritten(device, bytes)?;
        *storage.owes_zeros.get_mut() = !capture::clear(&storage);
        Ok(storage)
    }

    /// Memory that may hold anything, for a caller that writes all of it.
    pub(crate) fn unwritten(device: &Device, bytes: usize) -> Result<Self> {
        Self::new(device, bytes, |state, id| {
            let allocation = match bytes {
                0 => state.backend.check().map(|()| None)?,
                _ => Some(capture::allocate(
                    device,
                    &mut *state.backend,
                    Span { id, bytes },
                )?),
            };
            Ok((allocation, id))
        })
    }

    /// The first `bytes` of a user's memory, which `adopt` gets from the back end unless there are none.
    pub(crate) fn wrap(
        device: &Device,
        bytes: usize,
        adopt: impl FnOnce(&mut dyn Backend) -> Result<Option<(Allocation, Witness)>>,
    ) -> Result<Self> {
        Self::new(device, bytes, |state, id| {
            Ok(match adopt(&mut *state.backend)? {
                Some((allocation, witness)) => (Some(allocation), state.share(witness, id)),
                None => (None, id),
            })
        })
    }

    /// `obtain` gets a new id, and gives the one that its memory goes by.
    fn new(
        device: &Device,
        bytes: usize,
        obtain: impl FnOnce(&mut State, StorageId) -> Result<(Option<Allocation>, StorageId)>,
    ) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let allowed = device.target().buffer_bytes;
        if bytes as u64 > allowed {
            return Err(Error::OverLimit {
                subject: "this tensor".into(),
                limit: "bytes in one buffer",
                needed: bytes as u64,
                allowed,
            });
        }
        let fresh = NEXT_ID.fetch_add(1, Relaxed);
        let (allocation, id) = obtain(&mut device.lock_and_release(), fresh)?;
        Ok(Self {
            device: device.clone(),
            id,
            allocation,
            bytes,
            owes_zeros: AtomicBool::new(false),
        })
    }

    #[inline]
    pub(super) fn allocation(&self) -> Option<&Allocation> {
        self.allocation.as_ref()
    }

    /// Whether whole vectors can be moved to and from it. Memory of the user's may rule that out.
    #[inline]
    pub(crate) fn takes_vectors(&self) -> bool {
        let ending = self.allocation().map(Allocation::ending);
        ending != Some(Ending::Ragged)
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether two storages are one piece of memory.
    pub(crate) fn aliases(&self, other: &Self) -> bool {
        self.id == other.id
    }

    pub(super) fn span(&self) -> Span {
        Span {
            id: self.id,
            bytes: self.bytes,
        }
    }

    /// Replaces all of the contents.
    pub(crate) fn upload(&mut self, bytes: &[u8]) -> Result<()> {
        let mut state = self.device.0.state.lock();
        if !capture::upload(self, bytes) {
            match &self.allocation {
                Some(allocation) => state.backend.upload(allocation, bytes)?,
                None => state.backend.check()?,
            }
            state.ledger.discard(self.span());
        }
        *self.owes_zeros.get_mut() = false;
        Ok(())
    }

    /// Replaces the contents with zeros, which are written only if something needs them.
    pub(crate) fn clear(&mut self) {
        let is_recorded = capture::clear(self);
        *self.owes_zeros.get_mut() = !is_recorded;
        if is_recorded {
            return;
        }
        let state = &mut *self.device.0.state.lock();
        state.ledger.discard(self.span());
        // Others may look at shared memory at any time.
        if self.allocation().is_some_and(Allocation::is_shared) {
            self.pay_zeros(state);
        }
    }

    #[inline]
    pub(super) fn pay_zeros(&self, state: &mut State) {
        if self.owes_zeros.load(Relaxed) {
            self.write_zeros(state);
        }
    }

    fn write_zeros(&self, state: &mut State) {
        self.owes_zeros.store(false, Relaxed);
        if let Some(allocation) = &self.allocation {
            state.backend.clear(allocation, self.bytes);
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        let id = Some(self.id).filter(|_| !capture::forget(self));
        self.device.release(id, self.allocation.take());
    }
}
