//! Works out which tensors a fault has poisoned.
//!
//! A GPU tells of a fault long after the launch. So while any launch might yet turn out to have
//! faulted, the flow of data is logged, and it is replayed once the reports are in.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::gpu::FAULT_SLOTS;
use crate::ir::{Program, Site};
use crate::wgsl::FAULT_WORDS;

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

#[derive(Default)]
pub struct Ledger {
    log: Vec<Event>,
    /// The program behind each slot of the fault buffer that is in use.
    slots: Vec<Arc<Program>>,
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

    pub fn open_slots(&self) -> usize {
        self.slots.len()
    }

    pub fn open_slot(&mut self, program: &Arc<Program>) -> usize {
        self.slots.push(program.clone());
        self.slots.len() - 1
    }

    pub fn record(&mut self, event: Event) {
        self.log.push(event);
    }

    pub fn discard(&mut self, id: StorageId) {
        if self.log.is_empty() {
            self.poisoned.remove(&id);
        } else {
            self.record(Event::Discard(id));
        }
    }

    pub fn settle(&mut self, reports: &[[u32; FAULT_WORDS]]) {
        let mut poison = None;
        for event in self.log.drain(..) {
            match event {
                Event::Launch(verdict) => {
                    poison = match verdict {
                        Verdict::Clean => None,
                        Verdict::Faulted(error) => Some(Arc::from(error)),
                        Verdict::Pending(slot) => {
                            let [faulted, site, index, bound] = reports[slot];
                            (faulted != 0).then(|| Arc::new(self.slots[slot].fault(Site(site), index, bound)))
                        }
                    };
                    self.unreported = self.unreported.take().or_else(|| poison.clone());
                }
                // The earlier fault is the cause, if this launch has one too.
                Event::Read(id) => poison = self.poisoned.get(&id).cloned().or(poison),
                Event::Write(id) => self.poisoned.extend(poison.clone().map(|poison| (id, poison))),
                Event::Discard(id) => drop(self.poisoned.remove(&id)),
            }
        }
        self.slots.clear();
    }

    /// The fault that reached a tensor, as of the last `settle`.
    pub fn poison(&self, id: StorageId) -> Option<Error> {
        self.poisoned.get(&id).map(|error| Error::clone(error))
    }

    pub fn take_unreported(&mut self) -> Option<Error> {
        self.unreported.take().map(Arc::unwrap_or_clone)
    }
}
