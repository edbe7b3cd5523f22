//! The CPU device: interprets the IR, a whole workgroup in lockstep, and looks for bugs as it goes.

mod device;
mod memory;
mod print;
mod races;
mod registers;
mod subgroup;
mod workgroup;

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub use device::Interpreter;

use crate::error::{Result, reserve};
use crate::ir::{Program, Space, Stmt};
use registers::Registers;
use workgroup::Workgroup;

/// The side of a matrix fragment.
pub const FRAGMENT_SIZE: u32 = 16;

/// Below this many invocations in a launch, threads cost more than they save.
const WORTH_THREADS: u64 = 2048;

/// A tensor's memory. Its words are atomic so that workgroups can run on several threads.
pub struct Buffer(Vec<AtomicU32>);

impl Buffer {
    /// New memory is all ones, which is NaN as a float, so that a missed write shows.
    pub fn new(bytes: usize) -> Result<Self> {
        let mut words = reserve(bytes.div_ceil(4))?;
        words.resize_with(bytes.div_ceil(4), || AtomicU32::new(u32::MAX));
        Ok(Self(words))
    }

    pub fn clear(&self, bytes: usize) {
        let words = &self.0[..bytes.div_ceil(4)];
        words.iter().for_each(|word| word.store(0, Relaxed));
    }

    pub fn write(&self, bytes: &[u8]) {
        for (word, chunk) in self.0.iter().zip(bytes.chunks(4)) {
            let mut padded = [0; 4];
            padded[..chunk.len()].copy_from_slice(chunk);
            word.store(u32::from_le_bytes(padded), Relaxed);
        }
    }

    /// Copies some `bytes`, from a multiple of 4 on.
    pub fn read(&self, bytes: Range<usize>) -> Result<Vec<u8>> {
        let words = &self.0[bytes.start / 4..bytes.end.div_ceil(4)];
        let mut copy = reserve(4 * words.len())?;
        for word in words {
            copy.extend_from_slice(&word.load(Relaxed).to_le_bytes());
        }
        copy.truncate(bytes.len());
        Ok(copy)
    }
}

/// One launch.
pub struct Launch<'a> {
    pub program: &'a Program,
    pub registers: &'a Registers,
    pub words: &'a [u32],
    /// An empty tensor has no buffer.
    pub buffers: &'a [Option<&'a Buffer>],
    pub workgroups: u32,
    pub subgroup_size: u32,
}

impl Launch<'_> {
    /// Runs every workgroup, and gives the fault of the first that has one.
    pub fn run(&self) -> Result<()> {
        let program = self.program;
        // Races between workgroups, and printing, need one order.
        let needs_order = program
            .memories
            .iter()
            .any(|memory| memory.space == Space::Scatter)
            || program.any(|stmt| matches!(stmt, Stmt::Print { .. }));
        let is_small =
            u64::from(self.workgroups) * u64::from(program.workgroup_size) < WORTH_THREADS;
        let threads = if needs_order || is_small {
            1
        } else {
            std::thread::available_parallelism().map_or(1, usize::from)
        };
        let next = AtomicU32::new(0);
        let work = || {
            let mut workgroup = Workgroup::new(self);
            let ids = std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|&id| id < self.workgroups);
            let fault = ids
                .into_iter()
                .find_map(|id| Some((id, *workgroup.run(id).err()?)));
            fault.inspect(|_| next.store(self.workgroups, Relaxed))
        };
        let faults = std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = (1..threads.min(self.workgroups as usize))
                .filter_map(spawn)
                .collect();
            let own = work();
            let others = helpers.into_iter().map(|helper| {
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            others.chain([own]).flatten().min_by_key(|fault| fault.0)
        });
        faults.map_or(Ok(()), |(_, error)| Err(error))
    }
}
