//! Works out which tensors a fault has poisoned.
//!
//! A GPU tells of a fault long after the launch. So while any launch might yet turn out to have
//! faulted, the flow of data is logged, and it is replayed once the reports are in.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::backend::wgpu::{FAULT_SLOTS, FaultReport};
use crate::error::{Error, OpCall};
use crate::ir::{Program, Site};

const LONGEST_LOG: usize = 1 << 17;

/// Identifies a tensor's storage, for all time.
pub type StorageId = u64;

/// Whether a launch faulted.
pub enum Verdict {
    Clean,
    /// It will say in this slot of the fault buffer.
    Pending(usize),
    Faulted(Box<Error>),
}

pub enum Event {
    /// A launch. Its reads and then its writes follow.
    Launch(Verdict),
    Read(StorageId),
    Write(StorageId),
    /// The contents are gone: replaced, or dropped.
    Discard(StorageId),
}

/// The slots whose reports were not in, at one moment.
pub struct OpenSlots {
    pub range: Range<usize>,
    round: u64,
}

#[derive(Default)]
pub struct Ledger {
    log: VecDeque<Event>,
    /// The program behind each slot of the fault buffer that is in use, and the op that ran it.
    slots: Vec<(Arc<Program>, Option<OpCall>)>,
    /// How many of those have had their reports read.
    settled: usize,
    /// How often the slots have been freed.
    round: u64,
    /// Whether one of them holds a fault.
    is_stained: bool,
    poisoned: FxHashMap<StorageId, Arc<Error>>,
    unreported: Option<Arc<Error>>,
}

impl Ledger {
    /// Whether nothing is poisoned or could be, so that clean launches need no logging.
    pub fn is_quiet(&self) -> bool {
        self.log.is_empty() && self.poisoned.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.slots.len() == FAULT_SLOTS || self.log.len() >= LONGEST_LOG
    }

    pub fn open_slots(&self) -> OpenSlots {
        OpenSlots {
            range: self.settled..self.slots.len(),
            round: self.round,
        }
    }

    pub fn open_slot(&mut self, program: &Arc<Program>) -> usize {
        self.slots.push((program.clone(), OpCall::current()));
        self.slots.len() - 1
    }

    pub fn record(&mut self, event: Event) {
        self.log.push_back(event);
    }

    pub fn discard(&mut self, id: StorageId) {
        if self.log.is_empty() {
            self.poisoned.remove(&id);
        } else {
            self.record(Event::Discard(id));
        }
    }

    /// Replays the log as far as the reports of `open` reach. Other threads may have launched, or
    /// settled, since those were asked for.
    pub fn settle(&mut self, open: &OpenSlots, reports: &[FaultReport]) {
        if open.round != self.round {
            return;
        }
        let is_later = |event: &Event| matches!(event, Event::Launch(Verdict::Pending(slot)) if *slot >= open.range.end);
        let known = self.log.iter().position(is_later).unwrap_or(self.log.len());
        let mut poison = None;
        for event in self.log.drain(..known) {
            match event {
                Event::Launch(verdict) => {
                    poison = match verdict {
                        Verdict::Clean => None,
                        Verdict::Faulted(error) => Some(Arc::from(error)),
                        Verdict::Pending(slot) => {
                            let [faulted, site, index, bound] = reports[slot - open.range.start];
                            self.is_stained |= faulted != 0;
                            let (program, call) = &self.slots[slot];
                            (faulted != 0).then(|| {
                                Arc::new(OpCall::reword(
                                    *call,
                                    program.fault(Site(site), index, bound),
                                ))
                            })
                        }
                    };
                    self.unreported = self.unreported.take().or_else(|| poison.clone());
                }
                // The earlier fault is the cause, if this launch has one too.
                Event::Read(id) => poison = self.poisoned.get(&id).cloned().or(poison),
                Event::Write(id) => self
                    .poisoned
                    .extend(poison.clone().map(|poison| (id, poison))),
                Event::Discard(id) => drop(self.poisoned.remove(&id)),
            }
        }
        self.settled = self.settled.max(open.range.end);
    }

    /// Frees the slots if all are settled, and tells whether they need wiping.
    pub fn recycle(&mut self) -> bool {
        if self.slots.is_empty() || self.settled < self.slots.len() {
            return false;
        }
        self.slots.clear();
        (self.settled, self.round) = (0, self.round + 1);
        std::mem::take(&mut self.is_stained)
    }

    /// Whether a tensor has changed since the last `settle`, in a way that may bring poison or end it.
    pub fn is_unsettled(&self, id: StorageId) -> bool {
        self.log.iter().any(|event| matches!(event, Event::Write(changed) | Event::Discard(changed) if *changed == id))
    }

    /// The fault that reached a tensor, as of the last `settle`.
    pub fn poison(&self, id: StorageId) -> Option<Error> {
        self.poisoned.get(&id).map(|error| Error::clone(error))
    }

    pub fn take_unreported(&mut self) -> Option<Error> {
        self.unreported.take().map(Arc::unwrap_or_clone)
    }
}
