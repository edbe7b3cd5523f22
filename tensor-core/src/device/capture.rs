//! Diverts what this thread asks of a device onto a [`Tape`], while a recording is being made.
//!
//! The functions that give a `bool` say whether they took the work.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::dispatch::Order;
use super::ledger::{Span, StorageId};
use super::tape::{Recorded, Step, Tape};
use super::{Binding, Device, Storage};
use crate::backend::{Allocation, Backend};
use crate::error::{Error, Result};

thread_local! {
    /// Whether there is a capture. Every launch asks, and this is cheaper to reach.
    static IS_OPEN: Cell<bool> = const { Cell::new(false) };
    static OPEN: RefCell<Option<Capture>> = const { RefCell::new(None) };
}

struct Capture {
    device: Device,
    steps: Vec<Step>,
    buffers: Vec<Buffer>,
    /// Where each storage that has been met lies among `buffers`.
    places: FxHashMap<StorageId, usize>,
    /// The steps that write zeros which nothing has needed yet.
    unneeded_zeros: FxHashMap<StorageId, usize>,
    has_dropped_input: bool,
}

/// Memory that a tape's steps use.
pub(super) struct Buffer {
    pub allocation: Allocation,
    /// The size of one that serves the tensors which are made during the recording.
    pub room: Option<usize>,
    pub is_used: bool,
}

#[inline]
pub fn is_open() -> bool {
    IS_OPEN.get()
}

#[inline]
fn with_capture<T>(device: &Device, work: impl FnOnce(&mut Capture) -> T) -> Option<T> {
    if !is_open() {
        return None;
    }
    OPEN.with_borrow_mut(|open| {
        open.as_mut()
            .filter(|open| open.device == *device)
            .map(work)
    })
}

fn misuse(problem: &str, fix: &'static str) -> Error {
    Error::InvalidArgument {
        op: "replay",
        problem: problem.into(),
        fix,
    }
}

fn other_device() -> Error {
    misuse(
        "the recorded work launches a kernel on another device than the recording's",
        "make one recording for each device",
    )
}

/// Runs `work`, with its steps going to `tape` in place of those that are there.
pub(super) fn record<T>(tape: &mut Tape, work: impl FnOnce() -> Result<T>) -> Result<T> {
    IS_OPEN.set(true);
    OPEN.set(Some(Capture {
        device: tape.device.clone(),
        steps: Vec::new(),
        buffers: tape.take_spares(),
        places: FxHashMap::default(),
        unneeded_zeros: FxHashMap::default(),
        has_dropped_input: false,
    }));
    // The capture is closed even if the work panics.
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    IS_OPEN.set(false);
    let has_dropped_input = OPEN.take().is_some_and(|capture| {
        tape.fill(capture.steps, capture.buffers);
        capture.has_dropped_input
    });
    let result = outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    if has_dropped_input {
        return Err(misuse(
            "the recorded work drops a tensor that was there before it, so it can't be repeated",
            "in place of `x = new`, write `x.copy_from(&new)?`",
        ));
    }
    Ok(result)
}

pub(super) fn refuse_nesting() -> Result<()> {
    match is_open() {
        true => Err(misuse(
            "a recording is replayed inside another",
            "call the inner one's work directly",
        )),
        false => Ok(()),
    }
}

pub(super) fn refuse_reading(device: &Device) -> Result<()> {
    let refusal = |_: &mut Capture| {
        misuse(
            "the recorded work asks for a result, but nothing runs until all is recorded",
            "return the tensor from the work, and read it after `replay`",
        )
    };
    with_capture(device, refusal).map_or(Ok(()), Err)
}

/// Memory for a new tensor. Under a capture it is the tape's, and the same each time that the
/// same work is recorded.
#[inline]
pub(super) fn allocate(
    device: &Device,
    backend: &mut dyn Backend,
    span: Span,
) -> Result<Allocation> {
    if let Some(Some(spare)) = with_capture(device, |capture| capture.reuse(span)) {
        return Ok(spare);
    }
    let allocation = backend.allocate(span.bytes)?;
    with_capture(device, |capture| {
        capture.hold(span.id, &allocation, Some(span.bytes));
        capture.steps.push(Step::Discard(span));
    });
    Ok(allocation)
}

pub(super) fn launch(
    device: &Device,
    order: Order<'_>,
    words: &[u32],
    bindings: &[Binding<'_>],
) -> Result<()> {
    let push = |capture: &mut Capture| {
        for Binding {
            storage, replaces, ..
        } in bindings
        {
            if let Some(step) = capture
                .unneeded_zeros
                .remove(&storage.id)
                .filter(|_| *replaces)
            {
                capture.steps[step] = Step::Discard(storage.span());
            }
        }
        let places = bindings
            .iter()
            .map(|binding| capture.place(binding.storage));
        let uses = bindings.iter().map(Binding::used);
        let recorded = Recorded::new(order, words, places.collect(), uses.collect());
        capture.steps.push(Step::Launch(recorded));
    };
    with_capture(device, push).ok_or_else(other_device)
}

pub(super) fn fault(device: &Device, fault: Error, bindings: &[Binding<'_>]) -> Result<()> {
    let step = Step::Fault(
        Box::new(fault),
        bindings.iter().map(Binding::used).collect(),
    );
    with_capture(device, |capture| capture.steps.push(step)).ok_or_else(other_device)
}

#[inline]
pub(super) fn upload(storage: &Storage, bytes: &[u8]) -> bool {
    let push = |capture: &mut Capture| {
        capture.discard(storage, |place| Step::Upload(place, bytes.into()));
    };
    with_capture(storage.device(), push).is_some()
}

#[inline]
pub(super) fn clear(storage: &Storage) -> bool {
    let push = |capture: &mut Capture| {
        capture.discard(storage, |place| Step::Clear(place, storage.bytes()));
        capture
            .unneeded_zeros
            .insert(storage.id, capture.steps.len() - 1);
    };
    with_capture(storage.device(), push).is_some()
}

/// For a storage that is being dropped.
#[inline]
pub(super) fn forget(storage: &Storage) -> bool {
    let push = |capture: &mut Capture| {
        let place = capture.places.remove(&storage.id)?;
        capture.has_dropped_input |= capture.buffers[place].room.is_none();
        capture.steps.push(Step::Discard(storage.span()));
        Some(())
    };
    with_capture(storage.device(), push).flatten().is_some()
}

impl Capture {
    /// The first buffer that no tensor has, and that is not far too large.
    fn reuse(&mut self, span: Span) -> Option<Allocation> {
        let fits = |room| (span.bytes..=span.bytes.saturating_mul(2)).contains(&room);
        let is_free =
            |buffer: &Buffer| buffer.room.is_some_and(fits) && buffer.allocation.is_last();
        let place = self.buffers.iter().position(is_free)?;
        self.buffers[place].is_used = true;
        self.places.insert(span.id, place);
        self.steps.push(Step::Discard(span));
        Some(self.buffers[place].allocation.clone())
    }

    fn hold(&mut self, id: StorageId, allocation: &Allocation, room: Option<usize>) -> usize {
        self.buffers.push(Buffer {
            allocation: allocation.clone(),
            room,
            is_used: true,
        });
        self.places.insert(id, self.buffers.len() - 1);
        self.buffers.len() - 1
    }

    /// An empty tensor has none.
    fn place(&mut self, storage: &Storage) -> Option<usize> {
        let (allocation, known) = (storage.allocation()?, self.places.get(&storage.id));
        // Tensors over a user's memory share an id, and may differ in length.
        let known = known.copied().filter(|_| !allocation.is_shared());
        Some(known.unwrap_or_else(|| self.hold(storage.id, allocation, None)))
    }

    /// Replaces all of the contents, by the `step` for its place.
    fn discard(&mut self, storage: &Storage, step: impl FnOnce(usize) -> Step) {
        self.steps.push(Step::Discard(storage.span()));
        let step = self.place(storage).map(step);
        self.steps.extend(step);
    }
}
