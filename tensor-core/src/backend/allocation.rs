//! A tensor's memory, as it passes between a device and its back end.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use super::{Erased, Shareable};

/// The result of [`Device::memory_usage`](crate::Device::memory_usage), in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// Held by live tensors.
    pub in_use: u64,
    /// Kept for reuse.
    pub pooled: u64,
}

/// Tells a piece of shared memory from all others by its address, and lives as long as that memory.
pub type Witness = Weak<Erased>;

/// How a buffer ends. A launch's buffers are ragged if one of them is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// As the back end's own do.
    Usual,
    /// Inside a vector, or starting inside one, so that it must be read by elements. Only a user's
    /// buffer can.
    Ragged,
}

/// Recordings hold clones. A back end is given only the last to [release](super::Backend::release).
#[derive(Clone)]
pub struct Allocation(Arc<Held>);

struct Held {
    buffer: Box<Erased>,
    ending: Ending,
    /// Changed only under the device's lock.
    is_shared: AtomicBool,
}

impl Allocation {
    pub fn new(buffer: impl Any + Shareable, ending: Ending) -> Self {
        Self(Arc::new(Held {
            buffer: Box::new(buffer),
            ending,
            is_shared: AtomicBool::new(false),
        }))
    }

    /// Whether there is no clone.
    #[inline]
    pub fn is_last(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// What the back end made it of.
    #[inline]
    pub fn buffer<T: Any>(&self) -> &T {
        self.0
            .buffer
            .downcast_ref()
            .expect("a tensor stays on the device that made it")
    }

    /// As [`buffer`](Self::buffer), for memory that may be another back end's.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    pub fn foreign_buffer<T: Any>(&self) -> Option<&T> {
        self.0.buffer.downcast_ref()
    }

    #[inline]
    pub fn ending(&self) -> Ending {
        self.0.ending
    }

    /// Whether a user's own code has it too.
    pub fn is_shared(&self) -> bool {
        self.0.is_shared.load(Relaxed)
    }

    pub fn mark_shared(&self) {
        self.0.is_shared.store(true, Relaxed);
    }
}
