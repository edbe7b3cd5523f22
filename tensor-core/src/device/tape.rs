//! Recorded work on a device, and how it is played.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::capture::{self, Buffer};
use super::dispatch::Order;
use super::ledger::{Span, Use, Verdict};
use super::{Device, State};
use crate::backend::{Allocation, Chain, FAULT_SLOTS, Kernel, Launch};
use crate::error::{Error, OpCall, Result};
use crate::ir::Verified;

/// A chain's launches need their slots for faults all at once.
const LONGEST_RUN: usize = FAULT_SLOTS / 2;

pub struct Tape {
    pub(super) device: Device,
    steps: Vec<Step>,
    buffers: Vec<Buffer>,
    runs: Vec<Run>,
}

/// A number is a place among the tape's buffers.
pub(super) enum Step {
    Launch(Recorded),
    Upload(usize, Box<[u8]>),
    /// That many bytes of zeros.
    Clear(usize, usize),
    /// Contents that are gone, with their poison.
    Discard(Span),
    /// A launch that is known to fault.
    Fault(Box<Error>, Vec<Use>),
}

pub(super) struct Recorded {
    program: Arc<Verified>,
    kernel: Kernel,
    slot_word: Option<usize>,
    workgroups: u32,
    call: Option<OpCall>,
    words: Vec<u32>,
    places: Vec<Option<usize>>,
    uses: Vec<Use>,
}

/// Steps that the back end may be able to start as one.
struct Run {
    steps: Range<usize>,
    launches: usize,
    chain: Option<Chain>,
    /// The first slot for faults, when the back end was last asked for a chain of these steps.
    chained_at: Option<usize>,
}

impl Recorded {
    pub fn new(
        order: Order<'_>,
        words: &[u32],
        places: Vec<Option<usize>>,
        uses: Vec<Use>,
    ) -> Self {
        Self {
            program: order.program.clone(),
            kernel: order.kernel.clone(),
            slot_word: order.slot_word,
            workgroups: order.workgroups,
            call: order.call,
            words: words.into(),
            places,
            uses,
        }
    }

    fn tensors<'a>(&self, buffers: &'a [Buffer]) -> SmallVec<[Option<&'a Allocation>; 8]> {
        let allocation = |place: usize| &buffers[place].allocation;
        self.places
            .iter()
            .map(|place| place.map(allocation))
            .collect()
    }
}

impl Step {
    fn play(&mut self, state: &mut State, buffers: &[Buffer]) -> Result<()> {
        match self {
            Self::Launch(launch) => {
                let tensors = launch.tensors(buffers);
                let order = Order {
                    program: &launch.program,
                    kernel: &launch.kernel,
                    slot_word: launch.slot_word,
                    workgroups: launch.workgroups,
                    call: launch.call,
                };
                state.launch(
                    order,
                    &mut launch.words,
                    &tensors,
                    launch.uses.iter().copied(),
                )?
            }
            Self::Upload(place, bytes) => {
                state.backend.upload(&buffers[*place].allocation, bytes)?
            }
            Self::Clear(place, bytes) => state.backend.clear(&buffers[*place].allocation, *bytes),
            Self::Discard(span) => state.ledger.discard(*span),
            Self::Fault(fault, uses) => state.poison(Error::clone(fault), uses.iter().copied())?,
        }
        Ok(())
    }

    fn launch(&mut self) -> Option<&mut Recorded> {
        match self {
            Self::Launch(launch) => Some(launch),
            _ => None,
        }
    }
}

impl Run {
    /// Makes the chain, or points the faults of its launches at the slots that are next.
    fn ready(&mut self, state: &mut State, steps: &mut [Step], buffers: &[Buffer]) -> Result<()> {
        state.make_room(self.launches)?;
        let first_slot = state.ledger.next_slot();
        match self.chained_at {
            Some(slot) if slot == first_slot || self.chain.is_none() => return Ok(()),
            _ => self.chained_at = None,
        }
        let (mut slot, mut recorded) = (first_slot as u32, Vec::new());
        for launch in steps.iter_mut().filter_map(Step::launch) {
            if let Some(word) = launch.slot_word {
                launch.words[word] = slot;
                slot += 1;
            }
            recorded.push((launch.tensors(buffers), &*launch));
        }
        let launches = Vec::from_iter(recorded.iter().map(|(tensors, launch)| Launch {
            kernel: &launch.kernel,
            words: &launch.words,
            tensors,
            workgroups: launch.workgroups,
            is_timed: false,
        }));
        self.chain = state.backend.chain(&launches, self.chain.take())?;
        self.chained_at = Some(first_slot);
        Ok(())
    }

    fn play(&mut self, state: &mut State, steps: &mut [Step], buffers: &[Buffer]) -> Result<()> {
        // A profile times each launch by itself.
        let is_chained = self.launches > 1 && !state.is_profiling();
        if is_chained {
            self.ready(state, steps, buffers)?;
        }
        let Some(chain) = self.chain.as_ref().filter(|_| is_chained) else {
            return steps
                .iter_mut()
                .try_for_each(|step| step.play(state, buffers));
        };
        state.backend.launch_chain(chain)?;
        for step in steps {
            let Step::Launch(launch) = step else {
                step.play(state, buffers)?;
                continue;
            };
            let slot = launch
                .slot_word
                .map(|_| state.ledger.open_slot(&launch.program, launch.call));
            let verdict = slot.map_or(Verdict::Clean, Verdict::Pending);
            state.ledger.launched(verdict, launch.uses.iter().copied());
        }
        Ok(())
    }
}

impl Tape {
    pub fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            steps: Vec::new(),
            buffers: Vec::new(),
            runs: Vec::new(),
        }
    }

    /// Records `work` and plays it. If it fails, what it had asked for until then is played, as that
    /// would have run without a recording.
    pub fn record<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        capture::refuse_nesting()?;
        let result = capture::record(self, work);
        self.play().and(result)
    }

    pub fn play(&mut self) -> Result<()> {
        capture::refuse_nesting()?;
        let state = &mut *self.device.lock_and_release();
        state.backend.check()?;
        for run in &mut self.runs {
            run.play(state, &mut self.steps[run.steps.clone()], &self.buffers)?;
        }
        Ok(())
    }

    /// Lets go of the tensors that the steps use, and gives the buffers that are the tape's own.
    pub(super) fn take_spares(&mut self) -> Vec<Buffer> {
        let mut spares = std::mem::take(&mut self.buffers);
        for buffer in spares.extract_if(.., |buffer| buffer.room.is_none() || !buffer.is_used) {
            self.device.release(None, Some(buffer.allocation));
        }
        spares.iter_mut().for_each(|spare| spare.is_used = false);
        spares
    }

    pub(super) fn fill(&mut self, steps: Vec<Step>, buffers: Vec<Buffer>) {
        let mut old_chains = std::mem::take(&mut self.runs)
            .into_iter()
            .map(|run| run.chain);
        let joins = |step: &Step| matches!(step, Step::Launch(_) | Step::Discard(_));
        let mut start = 0;
        let runs = steps.chunk_by(|a, b| joins(a) && joins(b));
        for run in runs.flat_map(|run| run.chunks(LONGEST_RUN)) {
            self.runs.push(Run {
                steps: start..start + run.len(),
                launches: run
                    .iter()
                    .filter(|step| matches!(step, Step::Launch(_)))
                    .count(),
                chain: old_chains.next().flatten(),
                chained_at: None,
            });
            start += run.len();
        }
        (self.steps, self.buffers) = (steps, buffers);
    }
}

impl Drop for Tape {
    fn drop(&mut self) {
        for buffer in self.buffers.drain(..) {
            self.device.release(None, Some(buffer.allocation));
        }
    }
}
