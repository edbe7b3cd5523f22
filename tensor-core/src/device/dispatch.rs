//! Hands a launch to the back end, and tells the ledger what it read and wrote.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::ledger::{Event, Ledger, Verdict};
use super::{Device, Executable, Storage};
use crate::backend::{Ending, Kernel, Launch, Outcome, Resources};
use crate::error::{Error, OpCall, Result};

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
    /// Queues a launch. It reports faults in the slot that this writes to `words[slot_word]`.
    pub(crate) fn dispatch(
        &self,
        executable: &Executable,
        words: &mut [u32],
        slot_word: usize,
        bindings: &[Binding<'_>],
        workgroups: u32,
    ) -> Result<()> {
        if workgroups == 0 {
            return self.0.state.lock().backend.check();
        }
        let mut tensors = SmallVec::<[_; 8]>::new();
        let mut ending = Ending::Usual;
        for binding in bindings {
            let allocation = binding.storage.allocation();
            if allocation.is_some_and(|allocation| allocation.ending() == Ending::Ragged) {
                ending = Ending::Ragged;
            }
            tensors.push(allocation);
        }
        let kernel = match executable.kernels[ending as usize].get() {
            Some(kernel) => kernel,
            None => self.compile(executable, ending)?,
        };

        let state = &mut *self.0.state.lock();
        if state.ledger.is_full() {
            state.settle_all()?;
        }
        for binding in bindings.iter().filter(|binding| !binding.replaces) {
            binding.storage.pay_zeros(state);
        }
        if executable.can_fault {
            words[slot_word] = state.ledger.next_slot() as u32;
        }
        let timing_thread = state.timing_thread()?;
        let outcome = state.backend.launch(&Launch {
            kernel,
            words,
            tensors: &tensors,
            workgroups,
            is_timed: timing_thread.is_some(),
        })?;
        if let Some(thread) = timing_thread {
            state.profiler.expect(thread, executable.program.name);
        }
        for binding in bindings {
            binding.storage.owes_zeros.store(false, Relaxed);
        }

        let verdict = match outcome {
            Outcome::Clean if state.ledger.is_quiet() => return Ok(()),
            Outcome::Clean => Verdict::Clean,
            Outcome::InSlot => Verdict::Pending(state.ledger.open_slot(&executable.program)),
            Outcome::Faulted(fault) => {
                Verdict::Faulted(Box::new(OpCall::reword(OpCall::current(), *fault)))
            }
        };
        record(&mut state.ledger, verdict, bindings);
        Ok(())
    }

    /// Poisons the outputs of a launch that is known to fault, without running it.
    #[cold]
    pub(crate) fn poison(&self, fault: Error, bindings: &[Binding<'_>]) -> Result<()> {
        let state = &mut *self.0.state.lock();
        state.backend.check()?;
        if state.ledger.is_full() {
            state.settle_all()?;
        }
        let verdict = Verdict::Faulted(Box::new(fault));
        record(&mut state.ledger, verdict, bindings);
        Ok(())
    }

    /// Compiles a kernel, and gives what it takes of the hardware if the driver says.
    pub(crate) fn resources(&self, executable: &Executable) -> Result<Option<Resources>> {
        let kernel = self.compile(executable, Ending::Usual)?;
        Ok(self.0.state.lock().backend.resources(kernel))
    }

    #[cold]
    fn compile<'a>(&self, executable: &'a Executable, ending: Ending) -> Result<&'a Kernel> {
        let state = self.0.state.lock();
        let compilation = state.backend.compile(&executable.program, ending);
        drop(state);
        let kernel = compilation()?;
        Ok(executable.kernels[ending as usize].get_or_init(|| kernel))
    }
}

fn record(ledger: &mut Ledger, verdict: Verdict, bindings: &[Binding<'_>]) {
    ledger.record(Event::Launch(verdict));
    for binding in bindings {
        ledger.record(if binding.replaces {
            Event::Discard(binding.storage.span())
        } else {
            Event::Read(binding.storage.id)
        });
    }
    for binding in bindings.iter().filter(|binding| binding.writes) {
        ledger.record(Event::Write(binding.storage.span()));
    }
}
