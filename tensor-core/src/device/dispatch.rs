//! Hands a launch to the back end, and tells the ledger what it read and wrote.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::ledger::{Use, Verdict};
use super::{Device, Executable, State, Storage, capture};
use crate::backend::{Allocation, Ending, Kernel, Launch, Outcome, Resources};
use crate::error::{Error, OpCall, Result};
use crate::ir::Verified;

/// A tensor argument.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub name: &'static str,
    pub storage: &'a Storage,
    pub writes: bool,
    /// Whether the launch replaces every element without reading any.
    pub replaces: bool,
}

impl Binding<'_> {
    pub(super) fn used(&self) -> Use {
        Use {
            span: self.storage.span(),
            writes: self.writes,
            replaces: self.replaces,
        }
    }
}

/// All of a launch but its words and its tensors.
#[derive(Clone, Copy)]
pub(super) struct Order<'a> {
    pub program: &'a Arc<Verified>,
    pub kernel: &'a Kernel,
    /// The word that names the slot for its faults, if it can fault.
    pub slot_word: Option<usize>,
    pub workgroups: u32,
    pub call: Option<OpCall>,
}

impl State {
    #[inline]
    pub(super) fn launch(
        &mut self,
        order: Order<'_>,
        words: &mut [u32],
        tensors: &[Option<&Allocation>],
        uses: impl Iterator<Item = Use> + Clone,
    ) -> Result<()> {
        self.make_room(1)?;
        if let Some(word) = order.slot_word {
            words[word] = self.ledger.next_slot() as u32;
        }
        let timing_thread = self.timing_thread()?;
        let outcome = self.backend.launch(&Launch {
            kernel: order.kernel,
            words,
            tensors,
            workgroups: order.workgroups,
            is_timed: timing_thread.is_some(),
        })?;
        if let Some(thread) = timing_thread {
            self.profiler.expect(thread, order.program.name);
        }
        let verdict = match outcome {
            Outcome::Clean => Verdict::Clean,
            Outcome::InSlot => Verdict::Pending(self.ledger.open_slot(order.program, order.call)),
            Outcome::Faulted(fault) => {
                Verdict::Faulted(Box::new(OpCall::reword(order.call, *fault)))
            }
        };
        self.ledger.launched(verdict, uses);
        Ok(())
    }

    pub(super) fn poison(
        &mut self,
        fault: Error,
        uses: impl Iterator<Item = Use> + Clone,
    ) -> Result<()> {
        self.backend.check()?;
        self.make_room(1)?;
        self.ledger
            .launched(Verdict::Faulted(Box::new(fault)), uses);
        Ok(())
    }

    #[inline]
    pub(super) fn make_room(&mut self, slots: usize) -> Result<()> {
        match self.ledger.lacks_room(slots) {
            true => self.settle_all().map_err(|error| match error {
                Error::WouldBlock { .. } => Error::WouldBlock {
                    call: "launch",
                    fix: "await `Device::sync_async` now and then, since there is room for the \
                          faults of only some thousand launches"
                        .into(),
                },
                other => other,
            }),
            false => Ok(()),
        }
    }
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
        let order = Order {
            program: &executable.program,
            kernel,
            slot_word: executable.can_fault.then_some(slot_word),
            workgroups,
            call: OpCall::current(),
        };

        let state = &mut *self.0.state.lock();
        for binding in bindings.iter().filter(|binding| !binding.replaces) {
            binding.storage.pay_zeros(state);
        }
        if capture::is_open() {
            capture::launch(self, order, words, bindings)?;
        } else {
            state.launch(order, words, &tensors, bindings.iter().map(Binding::used))?;
        }
        for binding in bindings {
            binding.storage.owes_zeros.store(false, Relaxed);
        }
        Ok(())
    }

    /// Poisons the outputs of a launch that is known to fault, without running it.
    #[cold]
    pub(crate) fn poison(&self, fault: Error, bindings: &[Binding<'_>]) -> Result<()> {
        if capture::is_open() {
            return capture::fault(self, fault, bindings);
        }
        let uses = bindings.iter().map(Binding::used);
        self.0.state.lock().poison(fault, uses)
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
