//! The interpreter as a back end. It has no queue: each call does its work before it returns.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::{Buffer, FRAGMENT_SIZE, Launch, Registers};
use crate::backend::{
    self, Allocation, Backend, Bytes, Compilation, Ending, FaultReport, Info, Kernel, MemoryUsage,
    Outcome, Pending, ready,
};
use crate::background::{Instant, Waiting};
use crate::error::Result;
use crate::ir::{Target, Verified, mask};

pub struct Interpreter {
    info: Info,
    times: Vec<Duration>,
}

struct Code {
    program: Arc<Verified>,
    registers: Registers,
}

impl Interpreter {
    /// All that it can do, with subgroups of any power of two up to 128.
    pub fn target(subgroup_size: u32) -> Target {
        Target {
            subgroup_sizes: (subgroup_size, subgroup_size),
            fragment_size: Some(FRAGMENT_SIZE),
            pipeline: None,
            runs_blocks: false,
            multiprocessors: 1,
            has_int64: true,
            avoids_int64: false,
            has_float64: true,
            has_atomics64: true,
            buffer_bytes: u32::MAX.into(),
            buffers: u32::MAX,
            shared_bytes: 256 << 10,
            workgroup_size: mask::CAPACITY,
            param_bytes: 64 << 10,
            operations: u32::MAX,
            nesting: u32::MAX,
            exits_nest: false,
        }
    }

    /// One that keeps to `target`, which is its own or a lesser one.
    pub fn new(target: Target, identity: String) -> Self {
        Self {
            info: Info {
                name: "CPU device".into(),
                identity,
                is_cpu: true,
                is_interpreted: true,
                target,
            },
            times: Vec::new(),
        }
    }
}

impl Backend for Interpreter {
    fn info(&self) -> &Info {
        &self.info
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn allocate(&mut self, bytes: usize) -> Result<Allocation> {
        Ok(Allocation::new(Buffer::new(bytes)?, Ending::Usual))
    }

    fn release(&mut self, _: Allocation) {}

    fn trim(&mut self) {}

    fn memory_usage(&self) -> MemoryUsage {
        MemoryUsage {
            in_use: 0,
            pooled: 0,
        }
    }

    fn upload(&mut self, allocation: &Allocation, bytes: &[u8]) -> Result<()> {
        allocation.buffer::<Buffer>().write(bytes);
        Ok(())
    }

    fn clear(&mut self, allocation: &Allocation, bytes: usize) {
        allocation.buffer::<Buffer>().clear(bytes);
    }

    fn download(
        &mut self,
        allocation: &Allocation,
        bytes: Range<usize>,
        _: Waiting,
    ) -> Result<Pending<Bytes>> {
        let copy = allocation.buffer::<Buffer>().read(bytes)?;
        Ok(Box::pin(async { Ok(Box::new(copy) as Bytes) }))
    }

    fn compile(&self, program: &Arc<Verified>, _: Ending) -> Compilation {
        let program = program.clone();
        Box::new(|| {
            let registers = Registers::new(&program);
            Ok(Kernel::new(Arc::new(Code { program, registers })))
        })
    }

    fn launch(&mut self, launch: &backend::Launch<'_>) -> Result<Outcome> {
        let Code { program, registers } = launch.kernel.code();
        let tensors = launch.tensors.iter();
        let buffers: Vec<_> = tensors
            .map(|tensor| tensor.map(Allocation::buffer))
            .collect();
        let start = launch.is_timed.then(Instant::now);
        let run = Launch {
            program,
            registers,
            words: launch.words,
            buffers: &buffers,
            workgroups: launch.workgroups,
            subgroup_size: self.info.target.subgroup_sizes.1,
        }
        .run();
        self.times.extend(start.map(|start| start.elapsed()));
        Ok(match run {
            Ok(()) => Outcome::Clean,
            Err(fault) => Outcome::Faulted(Box::new(fault)),
        })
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
