//! The seam between a device and what runs its programs.
//!
//! A back end owns memory, code generation and a queue. The device above it owns all that is the
//! same everywhere: the lock, limits, lazy zeros, poison and profiles.

mod allocation;
#[cfg(feature = "cuda")]
pub mod cuda;
pub mod interpreter;
mod launch;
#[cfg(feature = "native")]
pub mod native;
mod pool;
mod threading;
pub mod wgpu;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

pub use allocation::{Allocation, Ending, MemoryUsage, Witness};
pub use launch::{
    Chain, Compilation, FAULT_SLOTS, FaultReport, Kernel, Launch, Outcome, Resources,
    TIMED_LAUNCHES,
};
pub use threading::{Erased, Pending, Shareable, ready};

use crate::background::Waiting;
use crate::error::Result;
use crate::ir::{Target, Verified};

/// The most bytes in one download, which bounds the memory for staging.
pub const CHUNK: usize = 32 << 20;

/// Downloaded bytes, in whichever memory the back end has them.
pub type Bytes = Box<dyn AsRef<[u8]>>;

/// What a back end says about its device.
#[derive(Clone, Debug)]
pub struct Info {
    pub name: String,
    /// All that a kernel's speed depends on. Tuning choices are stored under it.
    pub identity: String,
    /// The answer of `Device::is_cpu`, which is for users alone.
    pub is_cpu: bool,
    /// Whether plain Rust is far quicker than a kernel.
    pub is_interpreted: bool,
    pub target: Target,
}

/// A back end's code generator, with no driver behind it.
#[derive(Clone, Copy, Debug)]
pub struct Printer {
    /// What it writes for.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    pub name: &'static str,
    /// A typical device of that back end.
    pub target: Target,
    pub print: fn(&Verified) -> Result<String>,
}

/// One device's memory and queue.
///
/// Work takes effect in the order of the calls, at once or later. Every call is made under the
/// device's lock, so none has to wait for its result: what takes time is handed back, as a
/// [`Pending`] or a [`Compilation`], for the caller to finish without the lock. Where threads can
/// block, a call may still hold back a host that is far ahead, and [`Waiting`] says whose thread a
/// `Pending` may block.
///
/// Each [`Allocation`] and [`Kernel`] that a back end is given is one of its own.
pub trait Backend: Any + Shareable {
    fn info(&self) -> &Info;

    /// Fails if the device is lost, as does every other call then.
    fn check(&self) -> Result<()>;

    /// Whether a thread may wait for it. If not, [`Waiting::Here`] gives `Error::WouldBlock`.
    fn can_block(&self) -> bool {
        true
    }

    /// Room for `bytes`, which is not 0 and within the target's limit. It may hold anything.
    fn allocate(&mut self, bytes: usize) -> Result<Allocation>;

    /// Takes memory back, though queued work may still use it. What a user still has is not reused.
    fn release(&mut self, allocation: Allocation);

    /// Lets go of the memory that is kept for reuse. It is free once the queued work is done.
    fn trim(&mut self);

    fn memory_usage(&self) -> MemoryUsage;

    /// Writes the start of `allocation`. Where memory goes by words, zeros fill the last.
    fn upload(&mut self, allocation: &Allocation, bytes: &[u8]) -> Result<()>;

    /// Copies the first `bytes` of another device's memory, on which no work is queued, if it can
    /// reach that. Unlike the rest, `source` may be any back end's.
    fn copy_from(&mut self, _to: &Allocation, _source: &Allocation, _bytes: usize) -> Result<bool> {
        Ok(false)
    }

    /// As an upload of `bytes` zeros.
    fn clear(&mut self, allocation: &Allocation, bytes: usize);

    /// At most a [`CHUNK`], from a multiple of 4 on, as the work so far leaves it.
    fn download(
        &mut self,
        allocation: &Allocation,
        bytes: Range<usize>,
        waiting: Waiting,
    ) -> Result<Pending<Bytes>>;

    /// Readies `program`, which is within the target's limits, for buffers of that `ending`.
    fn compile(&self, program: &Arc<Verified>, ending: Ending) -> Compilation;

    /// What a kernel takes of the hardware, if the driver says.
    fn resources(&self, _: &Kernel) -> Option<Resources> {
        None
    }

    /// Queues a launch, or runs it.
    fn launch(&mut self, launch: &Launch<'_>) -> Result<Outcome>;

    /// Joins `launches`, if that makes them quicker to start. It may reuse an `old` chain. Their
    /// memory is held for as long as the chain is launched.
    fn chain(&mut self, _launches: &[Launch<'_>], _old: Option<Chain>) -> Result<Option<Chain>> {
        Ok(None)
    }

    /// Queues a chain. Each of its launches that can fault reports in its slot.
    fn launch_chain(&mut self, _: &Chain) -> Result<()> {
        Ok(())
    }

    /// Starts the queued work.
    fn flush(&mut self) -> Result<()>;

    /// Starts the queued work, and is ready when that is done.
    fn finish(&mut self, waiting: Waiting) -> Result<Pending<()>>;

    /// What the launches that gave [`Outcome::InSlot`] left in some `slots`, of which there is at
    /// least one.
    fn read_faults(
        &mut self,
        slots: Range<usize>,
        waiting: Waiting,
    ) -> Result<Pending<Vec<Option<FaultReport>>>>;

    /// Empties every slot.
    fn clear_faults(&mut self);

    /// How long each timed launch since the last call took. There are at most [`TIMED_LAUNCHES`].
    fn take_times(&mut self, waiting: Waiting) -> Result<Pending<Vec<Duration>>>;
}
