//! Runs kernels on NVIDIA's own driver. All work goes to one stream as it is asked for.

mod card;
mod context;
mod driver;
mod function;
mod graph;
mod maps;
mod memory;
mod occupancy;
mod ptx;
mod sharing;
mod staging;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use smallvec::SmallVec;

pub use card::{PRINTERS, attach, list, open};
pub use driver::Handle;

use super::pool::{Pool, Pooling};
use super::{
    Allocation, Backend, Bytes, Chain, Compilation, Ending, FAULT_SLOTS, FaultReport, Info, Kernel,
    Launch, MemoryUsage, Outcome, Pending, Resources, ready,
};
use crate::background::Waiting;
use crate::error::Result;
use crate::ir::{Site, Verified};
use context::{Context, Event, Timing};
use driver::Pointer;
use function::{Arguments, Function, Queue};
use memory::{Buffer, Memory};
use ptx::Dialect;

/// One launch's report: whether there is a fault, its site, the index and the bound.
type Slot = [u32; 4];

/// Where the fault reports end, and some bytes that stay zero begin.
const SLOTS_END: u64 = size_of::<[Slot; FAULT_SLOTS]>() as u64;

/// What a card runs at once.
#[derive(Clone, Copy)]
struct Capacity {
    multiprocessors: u32,
    threads: u32,
}

/// A card, and all about it that changes as work is queued.
pub struct Cuda {
    info: Info,
    context: Arc<Context>,
    dialect: Dialect,
    capacity: Capacity,
    pool: Pool,
    staging: staging::Staging,
    shared: sharing::Shared,
    faults: Memory,
    /// The start and end of each timed launch.
    timed: Vec<[Event; 2]>,
}

fn pointer(allocation: &Allocation) -> Pointer {
    allocation.buffer::<Buffer>().pointer
}

impl Cuda {
    fn new(
        context: Arc<Context>,
        info: Info,
        dialect: Dialect,
        capacity: Capacity,
    ) -> Result<Self> {
        let mut cuda = Self {
            faults: Memory::new(&context, SLOTS_END + 16)?,
            pool: Pool::new(info.target.buffer_bytes),
            info,
            context,
            dialect,
            capacity,
            staging: Default::default(),
            shared: Default::default(),
            timed: Vec::new(),
        };
        cuda.clear_faults();
        Ok(cuda)
    }

    /// `words` are the launch's own, or a pointer to them.
    #[inline]
    fn arguments(&self, launch: &Launch<'_>, words: &[u32]) -> Result<Arguments> {
        let function: &Function = launch.kernel.code();
        let mut parameters = SmallVec::<[u32; 64]>::new();
        let tensors = launch
            .tensors
            .iter()
            .map(|tensor| tensor.map_or(0, pointer));
        for pointer in tensors.chain([self.faults.pointer]) {
            parameters.extend_from_slice(bytemuck::cast_slice(&[pointer]));
        }
        parameters.extend_from_slice(words);
        let tensor = |number: usize| launch.tensors[number].map_or(0, pointer);
        Ok(Arguments {
            workgroups: function.started(launch.workgroups, self.capacity),
            parameters,
            maps: function.maps(launch.words, tensor, self.faults.pointer + SLOTS_END)?,
        })
    }

    fn dispatch(&mut self, launch: &Launch<'_>, words: &[u32]) -> Result<()> {
        let function: &Function = launch.kernel.code();
        let arguments = self.arguments(launch, words)?;
        let queue = Queue {
            stream: self.context.stream,
            overlaps: self.dialect.overlaps_launches(),
        };
        self.with_room(|this| {
            let start = launch
                .is_timed
                .then(|| Event::now(&this.context, Timing::Timed));
            let start = start.transpose()?;
            // SAFETY: the arguments were made for this kernel.
            unsafe { function.launch(&arguments, queue, this.capacity) }?;
            if let Some(start) = start {
                this.timed
                    .push([start, Event::now(&this.context, Timing::Timed)?]);
            }
            Ok(())
        })
    }
}

impl Backend for Cuda {
    fn info(&self) -> &Info {
        &self.info
    }

    #[inline]
    fn check(&self) -> Result<()> {
        self.context.check()
    }

    fn allocate(&mut self, bytes: usize) -> Result<Allocation> {
        self.check()?;
        self.take_buffer(bytes as u64)
    }

    fn release(&mut self, allocation: Allocation) {
        if allocation.is_shared() {
            return self.release_shared(allocation);
        }
        let size = allocation.buffer::<Buffer>().size;
        self.pool.keep(allocation, size);
    }

    fn trim(&mut self) {
        self.pool.empty();
        self.staging = Default::default();
    }

    fn memory_usage(&self) -> MemoryUsage {
        self.pool.usage()
    }

    fn upload(&mut self, allocation: &Allocation, bytes: &[u8]) -> Result<()> {
        // SAFETY: a tensor is given as many bytes as it has.
        unsafe {
            self.staging
                .upload(&self.context, pointer(allocation), bytes)
        }
    }

    fn copy_from(&mut self, to: &Allocation, source: &Allocation, bytes: usize) -> Result<bool> {
        let Some(source) = source.foreign_buffer::<Buffer>() else {
            return Ok(false);
        };
        let Context { handle, stream, .. } = *self.context;
        // SAFETY: both tensors have that many bytes.
        self.context.vital(|driver| unsafe {
            (driver.copy_between)(
                pointer(to),
                handle,
                source.pointer,
                source.context.handle,
                bytes,
                stream,
            )
        })?;
        Ok(true)
    }

    fn clear(&mut self, allocation: &Allocation, bytes: usize) {
        allocation.buffer::<Buffer>().clear(bytes);
    }

    fn download(
        &mut self,
        allocation: &Allocation,
        bytes: Range<usize>,
        waiting: Waiting,
    ) -> Result<Pending<Bytes>> {
        let from = pointer(allocation) + bytes.start as u64;
        // SAFETY: the range lies in the tensor.
        let pending = unsafe {
            self.staging
                .download(&self.context, from, bytes.len(), waiting)
        }?;
        Ok(Box::pin(async { Ok(Box::new(pending.await?) as Bytes) }))
    }

    fn compile(&self, program: &Arc<Verified>, ending: Ending) -> Compilation {
        let context = self.context.clone();
        let program = program.clone();
        let dialect = Dialect {
            scalar_tensors: ending == Ending::Ragged,
            ..self.dialect
        };
        Box::new(move || {
            Ok(Kernel::new(Arc::new(Function::compile(
                context, &program, dialect,
            )?)))
        })
    }

    fn resources(&self, kernel: &Kernel) -> Option<Resources> {
        Some(kernel.code::<Function>().resources)
    }

    fn launch(&mut self, launch: &Launch<'_>) -> Result<Outcome> {
        if ptx::words_fit(launch.tensors.len(), launch.words.len()) {
            self.dispatch(launch, launch.words)?;
        } else {
            let words = self.allocate(size_of_val(launch.words))?;
            let outcome = self
                .upload(&words, bytemuck::cast_slice(launch.words))
                .and_then(|()| self.dispatch(launch, bytemuck::cast_slice(&[pointer(&words)])));
            self.release(words);
            outcome?;
        }
        Ok(if launch.kernel.code::<Function>().can_fault {
            Outcome::InSlot
        } else {
            Outcome::Clean
        })
    }

    fn chain(&mut self, launches: &[Launch<'_>], old: Option<Chain>) -> Result<Option<Chain>> {
        let old = old.and_then(|old| old.downcast().ok());
        Ok(self.graph(launches, old)?.map(|graph| graph as Chain))
    }

    fn launch_chain(&mut self, chain: &Chain) -> Result<()> {
        let graph = chain.downcast_ref::<graph::Graph>();
        let graph = graph.expect("a chain runs on the device that made it");
        self.with_room(|_| graph.launch())
    }

    fn flush(&mut self) -> Result<()> {
        self.check()
    }

    fn finish(&mut self, waiting: Waiting) -> Result<Pending<()>> {
        let done = Event::now(&self.context, Timing::Untimed)?;
        Ok(Box::pin(done.reached(waiting)))
    }

    fn read_faults(
        &mut self,
        slots: Range<usize>,
        waiting: Waiting,
    ) -> Result<Pending<Vec<Option<FaultReport>>>> {
        let from = self.faults.pointer + (slots.start * size_of::<Slot>()) as u64;
        let len = slots.len() * size_of::<Slot>();
        // SAFETY: slots are below `FAULT_SLOTS`.
        let pending = unsafe { self.staging.download(&self.context, from, len, waiting) }?;
        Ok(Box::pin(async {
            let downloaded = pending.await?;
            let slots = downloaded.as_ref().chunks(size_of::<Slot>());
            let report = |[is_set, site, index, bound]: Slot| {
                let site = Site(site);
                (is_set != 0).then_some(FaultReport { site, index, bound })
            };
            Ok(slots
                .map(bytemuck::pod_read_unaligned)
                .map(report)
                .collect())
        }))
    }

    fn clear_faults(&mut self) {
        self.faults.clear(self.faults.size as usize);
    }

    fn take_times(&mut self, waiting: Waiting) -> Result<Pending<Vec<Duration>>> {
        let timed = std::mem::take(&mut self.timed);
        if timed.is_empty() {
            return Ok(ready(Vec::new()));
        }
        let done = self.finish(waiting)?;
        Ok(Box::pin(async move {
            done.await?;
            timed.iter().map(|[start, end]| end.since(start)).collect()
        }))
    }
}
