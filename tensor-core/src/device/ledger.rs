//! Works out which tensors a fault has poisoned.
//!
//! A GPU tells of a fault long after the launch. So while any launch might yet turn out to have
//! faulted, the flow of data is logged, and it is replayed once the reports are in.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::backend::{FAULT_SLOTS, FaultReport};
use crate::error::{Error, OpCall};
use crate::ir::Verified;

const LONGEST_LOG: usize = 1 << 17;

/// Identifies a tensor's storage, for all time.
pub type StorageId = u64;

/// The first `bytes` of a storage. Only tensors over shared memory have less than all of it.
#[derive(Clone, Copy)]
pub struct Span {
    pub id: StorageId,
    pub bytes: usize,
}

/// What a launch does with one storage.
#[derive(Clone, Copy)]
pub struct Use {
    pub span: Span,
    pub writes: bool,
    /// Whether it replaces every element without reading any.
    pub replaces: bool,
}

/// A fault, and how many bytes of a storage it has reached.
struct Poison {
    fault: Arc<Error>,
    bytes: usize,
}

#[derive(Default)]
struct Poisoned(FxHashMap<StorageId, Poison>);

impl Poisoned {
    fn fault(&self, id: StorageId) -> Option<&Arc<Error>> {
        self.0.get(&id).map(|poison| &poison.fault)
    }

    fn write(&mut self, Span { id, bytes }: Span, fault: Option<&Arc<Error>>) {
        if let Some(fault) = fault.cloned() {
            let bytes = self.0.get(&id).map_or(bytes, |old| old.bytes.max(bytes));
            self.0.insert(id, Poison { fault, bytes });
        }
    }

    /// A poison ends only when all that it has reached is gone.
    fn discard(&mut self, Span { id, bytes }: Span) {
        if self.0.get(&id).is_some_and(|poison| poison.bytes <= bytes) {
            self.0.remove(&id);
        }
    }
}

/// Whether a launch faulted.
pub enum Verdict {
    Clean,
    /// It will say in this slot of the fault buffer.
    Pending(usize),
    Faulted(Box<Error>),
}

enum Event {
    /// A launch. Its reads and then its writes follow.
    Launch(Verdict),
    Read(StorageId),
    Write(Span),
    /// The contents are gone: replaced, or dropped.
    Discard(Span),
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
    slots: Vec<(Arc<Verified>, Option<OpCall>)>,
    /// How many of those have had their reports read.
    settled: usize,
    /// How often the slots have been freed.
    round: u64,
    /// Whether one of them holds a fault.
    is_stained: bool,
    poisoned: Poisoned,
    unreported: Option<Arc<Error>>,
}

impl Ledger {
    /// Whether nothing is poisoned or could be, so that clean launches need no logging.
    fn is_quiet(&self) -> bool {
        self.log.is_empty() && self.poisoned.0.is_empty()
    }

    /// Whether it must be settled before that many `slots` are opened.
    pub fn lacks_room(&self, slots: usize) -> bool {
        self.slots.len() + slots > FAULT_SLOTS || self.log.len() >= LONGEST_LOG
    }

    pub fn open_slots(&self) -> OpenSlots {
        OpenSlots {
            range: self.settled..self.slots.len(),
            round: self.round,
        }
    }

    /// The slot that [`open_slot`](Self::open_slot) will give.
    pub fn next_slot(&self) -> usize {
        self.slots.len()
    }

    pub fn open_slot(&mut self, program: &Arc<Verified>, call: Option<OpCall>) -> usize {
        self.slots.push((program.clone(), call));
        self.slots.len() - 1
    }

    /// Logs a launch and the flow of data through it.
    #[inline]
    pub fn launched(&mut self, verdict: Verdict, uses: impl Iterator<Item = Use> + Clone) {
        if matches!(verdict, Verdict::Clean) && self.is_quiet() {
            return;
        }
        self.log.push_back(Event::Launch(verdict));
        self.log
            .extend(uses.clone().map(|used| match used.replaces {
                true => Event::Discard(used.span),
                false => Event::Read(used.span.id),
            }));
        let written = uses.filter(|used| used.writes);
        self.log.extend(written.map(|used| Event::Write(used.span)));
    }

    pub fn discard(&mut self, span: Span) {
        if self.log.is_empty() {
            self.poisoned.discard(span);
        } else {
            self.log.push_back(Event::Discard(span));
        }
    }

    /// For a storage that no tensor can have again.
    pub fn forget(&mut self, id: StorageId) {
        let bytes = usize::MAX;
        self.discard(Span { id, bytes });
    }

    /// Replays the log as far as the reports of `open` reach. Other threads may have launched, or
    /// settled, since those were asked for.
    pub fn settle(&mut self, open: &OpenSlots, reports: &[Option<FaultReport>]) {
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
                            let report = reports[slot - open.range.start];
                            self.is_stained |= report.is_some();
                            let (program, call) = &self.slots[slot];
                            report.map(|FaultReport { site, index, bound }| {
                                Arc::new(OpCall::reword(*call, program.fault(site, index, bound)))
                            })
                        }
                    };
                    self.unreported = self.unreported.take().or_else(|| poison.clone());
                }
                // The earlier fault is the cause, if this launch has one too.
                Event::Read(id) => poison = self.poisoned.fault(id).cloned().or(poison),
                Event::Write(span) => self.poisoned.write(span, poison.as_ref()),
                Event::Discard(span) => self.poisoned.discard(span),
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
        self.log.iter().any(|event| match event {
            Event::Write(changed) | Event::Discard(changed) => changed.id == id,
            Event::Launch(_) | Event::Read(_) => false,
        })
    }

    /// The fault that reached a tensor, as of the last `settle`.
    pub fn poison(&self, id: StorageId) -> Option<Error> {
        self.poisoned.fault(id).map(|error| Error::clone(error))
    }

    pub fn take_unreported(&mut self) -> Option<Error> {
        self.unreported.take().map(Arc::unwrap_or_clone)
    }
}
