//! Runs a program on either kind of device.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use super::ledger::{Event, Verdict};
use super::{Device, State, Storage};
use crate::backend::wgpu::wgsl;
use crate::backend::{interpreter as cpu, wgpu as gpu};
use crate::error::{Error, OpCall, Result};
use crate::ir::Program;
use crate::passes::{self, nesting};

/// A program that fits a device. Each backend's form of it is made at its first real launch.
pub struct Executable {
    pub program: Arc<Program>,
    can_fault: bool,
    registers: OnceLock<cpu::Registers>,
    /// The usual pipeline, and the one for buffers that end inside a vector.
    pipelines: [OnceLock<Arc<gpu::Pipeline>>; 2],
}

/// A tensor argument.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub name: &'static str,
    pub storage: &'a Storage,
    pub writes: bool,
    /// Whether the launch replaces every element without reading any.
    pub replaces: bool,
}

impl Device {
    /// Optimises a program and checks it against this device's limits.
    pub(crate) fn prepare(&self, program: Program) -> Result<Executable> {
        let (program, abilities) = (passes::run(program, self.0.optimize)?, self.abilities());
        let can_fault = program.can_fault();
        let buffers = if can_fault {
            "storage buffers, one of them for faults"
        } else {
            "storage buffers"
        };
        let blocks = if abilities.exits_nest {
            "nested blocks, counting one for each early exit of an `#[unroll]` loop"
        } else {
            "nested blocks, counting one for each `else if`"
        };
        let limits = [
            (
                "invocations in a workgroup",
                program.workgroup_size.into(),
                abilities.workgroup_size.into(),
            ),
            (
                "bytes of shared memory",
                program.shared_bytes(),
                abilities.shared_bytes.into(),
            ),
            (
                buffers,
                (program.tensor_count() + usize::from(can_fault)) as u64,
                abilities.storage_buffers.into(),
            ),
            (
                "bytes of scalar arguments",
                4 * program.params.len() as u64,
                abilities.param_bytes,
            ),
            (
                blocks,
                nesting::depth(&program.body, abilities.exits_nest),
                abilities.nesting.into(),
            ),
        ];
        if let Some((limit, needed, allowed)) = limits
            .into_iter()
            .find(|(_, needed, allowed)| needed > allowed)
        {
            return Err(Error::OverLimit {
                subject: format!("`{}`", program.name),
                limit,
                needed,
                allowed,
            });
        }
        Ok(Executable {
            program: Arc::new(program),
            can_fault,
            registers: OnceLock::new(),
            pipelines: Default::default(),
        })
    }

    /// The shader that this device would run.
    pub(crate) fn wgsl(&self, executable: &Executable) -> String {
        wgsl::write(&executable.program, self.abilities().dialect).source
    }

    /// Queues a launch. It reports faults in the slot that this writes to `words[slot_word]`.
    pub(crate) fn dispatch(
        &self,
        executable: &Executable,
        words: &mut [u32],
        slot_word: usize,
        bindings: &[Binding<'_>],
        workgroups: u32,
    ) -> Result<()> {
        let program = &executable.program;
        let scalar_tensors = bindings.iter().any(|binding| {
            binding
                .storage
                .gpu_buffer()
                .is_some_and(gpu::Buffer::is_ragged)
        });
        let compiled = &executable.pipelines[usize::from(scalar_tensors)];
        let pipeline = match (&self.0.compiler, compiled.get()) {
            (Some(compiler), None) if workgroups > 0 => {
                let pipeline = compiler.compile(
                    program,
                    wgsl::Dialect {
                        scalar_tensors,
                        ..self.abilities().dialect
                    },
                )?;
                Some(compiled.get_or_init(|| pipeline))
            }
            (_, pipeline) => pipeline,
        };
        let state = &mut *self.0.state.lock();
        if workgroups == 0 {
            return state.gpu.as_ref().map_or(Ok(()), gpu::Gpu::check);
        }
        if state.ledger.is_full() {
            state.settle_all()?;
        }
        bindings
            .iter()
            .filter(|binding| !binding.replaces)
            .for_each(|binding| binding.storage.pay_zeros(state));
        let storages = bindings.iter().map(|binding| binding.storage);
        let verdict = state.timed(program.name, |state| {
            Ok(
                if let (Some(gpu), Some(pipeline)) = (&mut state.gpu, pipeline) {
                    let slot = executable
                        .can_fault
                        .then(|| state.ledger.open_slot(program));
                    words[slot_word] = slot.unwrap_or(0) as u32;
                    gpu.dispatch(
                        pipeline,
                        words,
                        storages.map(Storage::gpu_buffer),
                        workgroups,
                    )?;
                    slot.map_or(Verdict::Clean, Verdict::Pending)
                } else {
                    let buffers: Vec<_> = storages.map(Storage::cpu_buffer).collect();
                    let registers = executable
                        .registers
                        .get_or_init(|| cpu::Registers::new(program));
                    let launch = cpu::Launch {
                        program,
                        registers,
                        words,
                        buffers: &buffers,
                        workgroups,
                        subgroup_size: self.abilities().subgroup_sizes.1,
                    };
                    launch.run().map_or_else(
                        |error| {
                            Verdict::Faulted(Box::new(OpCall::reword(OpCall::current(), error)))
                        },
                        |()| Verdict::Clean,
                    )
                },
            )
        })?;
        bindings
            .iter()
            .for_each(|binding| binding.storage.owes_zeros.store(false, Relaxed));
        let State { ledger, .. } = state;
        if matches!(verdict, Verdict::Clean) && ledger.is_quiet() {
            return Ok(());
        }
        ledger.record(Event::Launch(verdict));
        for Binding {
            storage, replaces, ..
        } in bindings
        {
            ledger.record(if *replaces {
                Event::Discard(storage.span())
            } else {
                Event::Read(storage.id)
            });
        }
        bindings
            .iter()
            .filter(|binding| binding.writes)
            .for_each(|binding| ledger.record(Event::Write(binding.storage.span())));
        Ok(())
    }
}
