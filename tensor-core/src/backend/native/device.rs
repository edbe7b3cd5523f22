//! The native device as a back end. It has no queue: each call does its work before it returns.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use pulp::Arch;
use smallvec::SmallVec;

use super::buffer::{Buffer, Sharing, Window};
use super::crew::Crew;
use super::instructions;
use super::machine::{Machine, Stop};
use super::steps::Plan;
use super::translate::translate;
use super::vector::{LANES, Vector};
use crate::backend::pool::{Pool, Pooling};
use crate::backend::{
    Allocation, Backend, Bytes, Compilation, Ending, FaultReport, Info, Kernel, Launch,
    MemoryUsage, Outcome, Pending, ready,
};
use crate::background::{Instant, Waiting};
use crate::error::{Error, Result, reserve};
use crate::ir::{MemoryInfo, Space, Target, Verified};

pub struct Native {
    info: Info,
    arch: Arch,
    crew: Crew,
    pool: Pool,
    times: Vec<Duration>,
}

struct Code {
    program: Arc<Verified>,
    plan: Plan,
    /// See [`Crew::run`].
    pace: AtomicUsize,
}

impl Native {
    /// With 0 `threads` it takes every core. A portable one has no optional features, and the limits
    /// that every device allows.
    pub fn new(threads: usize, portable: bool, memory_limit: u64) -> Result<Self> {
        let threads = match threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            _ => threads,
        };
        let arch = instructions::choose()?;
        let own = Target {
            subgroup_sizes: (LANES as u32, LANES as u32),
            fragment_size: Some(LANES as u32),
            runs_blocks: true,
            multiprocessors: threads as u32,
            has_int64: true,
            has_float64: true,
            has_atomics64: true,
            buffer_bytes: isize::MAX as u64,
            buffers: u32::MAX,
            shared_bytes: 256 << 10,
            workgroup_size: 1024,
            ..Target::PORTABLE
        };
        let target = if portable { Target::PORTABLE } else { own };
        let plural = if threads == 1 { "" } else { "s" };
        let vectors = match instructions::vector_bits(arch) {
            Some(bits) => format!("vectors of {bits} bits"),
            None => "baseline instructions".to_owned(),
        };
        let name = format!("Native CPU ({threads} thread{plural}, {vectors})");
        let mut pool = Pool::new(target.buffer_bytes);
        pool.limit = memory_limit;
        Ok(Self {
            info: Info {
                identity: format!("{name}, portable: {portable}"),
                name,
                is_cpu: true,
                is_interpreted: false,
                target,
            },
            arch,
            crew: Crew::new(threads),
            pool,
            times: Vec::new(),
        })
    }

    /// For the thread that has the device, between launches.
    fn bytes<'a>(&mut self, allocation: &'a Allocation) -> &'a [std::cell::Cell<u8>] {
        // SAFETY: a buffer is used only by its own device, which this thread has to itself.
        unsafe { allocation.buffer::<Buffer>().window(Sharing::Apart) }.cells()
    }

    /// Gives the fault of the first batch that has one.
    fn run(&mut self, launch: &Launch<'_>) -> Result<Option<FaultReport>> {
        let Code {
            program,
            plan,
            pace,
        } = launch.kernel.code();
        let buffers = launch.tensors.iter();
        let buffers: SmallVec<[_; 8]> = buffers.map(|own| own.map(Allocation::buffer)).collect();
        let shared_len = |info: &MemoryInfo| (info.shared_bytes() as usize).div_ceil(4 * LANES);
        let needed = (plan.room).saturating_add(program.memories.iter().map(shared_len).sum());
        let workgroups = launch.workgroups as usize;
        let has_faulted = AtomicBool::new(false);
        let faults = Mutex::new(Vec::new());
        let lacks_room = AtomicBool::new(false);
        let is_aliased = is_aliased(&program.memories, &buffers);
        let pace = Some(pace).filter(|_| !is_aliased);
        let batch = self.crew.even_batch(workgroups, plan.batch);
        let pieces = workgroups.div_ceil(batch);
        let (arch, words) = (self.arch, launch.words);
        self.crew.run(pieces, pace, |room, queue, share| {
            if room.len() < needed {
                if room.try_reserve_exact(needed - room.len()).is_err() {
                    return lacks_room.store(true, Relaxed);
                }
                room.resize(needed, Vector::ZERO);
            }
            let (registers, mut shared) = room.split_at_mut(plan.room);
            let mut windows = SmallVec::<[Window<'_>; 12]>::new();
            for (number, info) in program.memories.iter().enumerate() {
                let own = shared.split_off_mut(..shared_len(info)).unwrap_or_default();
                let sharing = match info.space {
                    Space::Scatter => Sharing::Contested,
                    Space::Input if !is_aliased => Sharing::Unchanging,
                    _ => Sharing::Apart,
                };
                windows.push(match buffers.get(number).copied().flatten() {
                    // SAFETY: only a scattered output has elements that two workgroups may write.
                    // Steps touch other outputs in active lanes alone, which own their elements, and
                    // one thread runs a launch in which an output is also another argument.
                    Some(buffer) => unsafe { Buffer::window(buffer, sharing) },
                    None => Window::on(own),
                });
            }
            let mut machine = Machine::new(plan, arch, words, registers, &windows, &has_faulted);
            for first in share.map(|piece| piece * batch) {
                for shared in &windows[buffers.len()..] {
                    shared.cells::<u64>().iter().for_each(|cell| cell.set(0));
                }
                match machine.run(first as u32, batch.min(workgroups - first)) {
                    Ok(()) => continue,
                    Err(Stop::Fault(fault)) => faults.lock().push((first, fault)),
                    Err(Stop::Abandoned) => {}
                }
                has_faulted.store(true, Relaxed);
                return queue.close();
            }
        });
        if lacks_room.into_inner() {
            let bytes = (needed as u64).saturating_mul(size_of::<Vector>() as u64);
            return Err(Error::OutOfMemory { bytes });
        }
        let faults = faults.into_inner().into_iter();
        Ok(faults.min_by_key(|fault| fault.0).map(|fault| fault.1))
    }
}

/// Whether an output lies in one buffer with another argument.
fn is_aliased(memories: &[MemoryInfo], buffers: &[Option<&Buffer>]) -> bool {
    let mut arguments = memories.iter().zip(buffers);
    arguments.any(|(info, buffer)| {
        let is_same = |other: &&&Buffer| buffer.is_some_and(|own| std::ptr::eq(own, **other));
        info.space != Space::Input && buffers.iter().flatten().filter(is_same).count() > 1
    })
}

impl Pooling for Native {
    fn pool(&mut self) -> &mut Pool {
        &mut self.pool
    }

    fn create(&mut self, size: u64) -> Result<Allocation> {
        let buffer = Buffer::new(size as usize)?;
        Ok(Allocation::new(buffer, Ending::Usual))
    }

    fn free_spares(&mut self) -> Result<()> {
        self.pool.empty();
        Ok(())
    }
}

impl Backend for Native {
    fn info(&self) -> &Info {
        &self.info
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn allocate(&mut self, bytes: usize) -> Result<Allocation> {
        // The pool's sizes for these are whole vectors too.
        self.take_buffer(bytes.next_multiple_of(size_of::<Vector>()) as u64)
    }

    fn release(&mut self, allocation: Allocation) {
        let size = allocation.buffer::<Buffer>().bytes() as u64;
        self.pool.keep(allocation, size);
    }

    fn trim(&mut self) {
        self.pool.empty();
        self.crew.trim();
    }

    fn memory_usage(&self) -> MemoryUsage {
        self.pool.usage()
    }

    fn upload(&mut self, allocation: &Allocation, bytes: &[u8]) -> Result<()> {
        for (cell, &byte) in self.bytes(allocation).iter().zip(bytes) {
            cell.set(byte);
        }
        Ok(())
    }

    fn clear(&mut self, allocation: &Allocation, bytes: usize) {
        let cells = &self.bytes(allocation)[..bytes];
        cells.iter().for_each(|cell| cell.set(0));
    }

    fn download(
        &mut self,
        allocation: &Allocation,
        bytes: Range<usize>,
        _: Waiting,
    ) -> Result<Pending<Bytes>> {
        let mut copy = reserve(bytes.len())?;
        copy.extend(self.bytes(allocation)[bytes].iter().map(|cell| cell.get()));
        Ok(Box::pin(async { Ok(Box::new(copy) as Bytes) }))
    }

    fn compile(&self, program: &Arc<Verified>, _: Ending) -> Compilation {
        let (program, arch) = (program.clone(), self.arch);
        Box::new(move || {
            Ok(Kernel::new(Arc::new(Code {
                plan: translate(&program, arch),
                program,
                pace: AtomicUsize::new(usize::MAX),
            })))
        })
    }

    fn launch(&mut self, launch: &Launch<'_>) -> Result<Outcome> {
        let start = launch.is_timed.then(Instant::now);
        let fault = self.run(launch)?;
        self.times.extend(start.map(|start| start.elapsed()));
        let program = &launch.kernel.code::<Code>().program;
        Ok(fault.map_or(Outcome::Clean, |fault| {
            Outcome::Faulted(Box::new(program.fault(
                fault.site,
                fault.index,
                fault.bound,
            )))
        }))
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, _: Waiting) -> Result<Pending<()>> {
        Ok(ready(()))
    }

    /// A launch gives its fault at once, so the slots stay empty.
    fn read_faults(
        &mut self,
        slots: Range<usize>,
        _: Waiting,
    ) -> Result<Pending<Vec<Option<FaultReport>>>> {
        Ok(ready(vec![None; slots.len()]))
    }

    fn clear_faults(&mut self) {}

    fn take_times(&mut self, _: Waiting) -> Result<Pending<Vec<Duration>>> {
        Ok(ready(std::mem::take(&mut self.times)))
    }
}
