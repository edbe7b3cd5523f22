//! A plain model of a launch, which shares no code with the compiler or the CPU device.
//!
//! An invocation is an `async` function that runs until it has to wait for others. Workgroups run
//! one after another.

mod invocation;
mod memory;
mod numbers;
mod records;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{self, AssertUnwindSafe, Location};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Waker};

pub use invocation::{Invocation, Tensors};
use invocation::{Wait, Workgroup};
pub use memory::Matrix;
use memory::Tile;
pub use numbers::{Code, F64, Floor, Line, Scalar, bf16, exactly, f16, select};
pub use records::{Record, code_of, record_of};

pub type Running = Pin<Box<dyn Future<Output = ()>>>;

/// A launch's scalars and extents.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub a: u32,
    pub b: u32,
    pub k: u32,
    pub m: u32,
    pub n: u32,
    pub p: u32,
    pub q: u32,
}

pub struct Launch {
    pub body: fn(Invocation) -> Running,
    pub sizes: Sizes,
    pub tensors: BTreeMap<&'static str, Rc<RefCell<Matrix>>>,
    /// The extents of one workgroup's part of `y`.
    pub tile: [usize; 2],
    pub workgroup_size: usize,
    pub subgroup_size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    OutOfRange { line: u32 },
    Panic { line: u32 },
}

/// Ends the invocation unless an index is in range.
#[track_caller]
fn check(is_in_range: bool) {
    if !is_in_range {
        let line = Location::caller().line();
        panic::resume_unwind(Box::new(Fault::OutOfRange { line }));
    }
}

/// An index into an array of `len` items.
#[track_caller]
pub fn below(index: u32, len: u32) -> usize {
    check(index < len);
    index as usize
}

/// `assert!`.
#[track_caller]
pub fn ensure(holds: bool) {
    if !holds {
        let line = Location::caller().line();
        panic::resume_unwind(Box::new(Fault::Panic { line }));
    }
}

#[derive(Default)]
pub struct Faults {
    /// Those that could come first.
    pub first: BTreeSet<Fault>,
    /// Whether other invocations wait for one that faulted. On a GPU they go on, and may fault later.
    pub may_spread: bool,
}

impl Launch {
    pub fn run(self) -> Faults {
        let launch = Rc::new(self);
        let mut faults = Faults::default();
        for top in (0..launch.sizes.m as usize).step_by(launch.tile[0]) {
            for left in (0..launch.sizes.n as usize).step_by(launch.tile[1]) {
                let tile = Tile {
                    origin: [top, left],
                    extents: launch.tile,
                };
                run_workgroup(&launch, tile, &mut faults);
            }
        }
        faults
    }
}

/// Runs to the end, or to the first barrier after a fault.
fn run_workgroup(launch: &Rc<Launch>, tile: Tile, faults: &mut Faults) {
    let group = Rc::new(Workgroup::new(launch.clone(), tile));
    let size = launch.workgroup_size;
    let start = |id| Some((launch.body)(Invocation::new(group.clone(), id)));
    let mut running = Vec::from_iter((0..size).map(start));
    let mut context = Context::from_waker(Waker::noop());
    let mut has_faulted = false;
    loop {
        for slot in &mut running {
            let Some(invocation) = slot else { continue };
            match panic::catch_unwind(AssertUnwindSafe(|| invocation.as_mut().poll(&mut context))) {
                Ok(poll) if poll.is_pending() => continue,
                Ok(_) => {}
                Err(payload) => match payload.downcast::<Fault>() {
                    Ok(fault) => {
                        faults.first.insert(*fault);
                        has_faulted = true;
                    }
                    Err(other) => panic::resume_unwind(other),
                },
            }
            *slot = None;
        }
        faults.may_spread |= has_faulted && running.iter().any(Option::is_some);
        let mut has_moved = false;
        for first in (0..size).step_by(launch.subgroup_size) {
            let lanes = first..size.min(first + launch.subgroup_size);
            has_moved |=
                group.release(lanes.clone(), Wait::Subgroup) || group.release(lanes, Wait::Rejoin);
        }
        if !has_moved && (has_faulted || !group.release(0..size, Wait::Workgroup)) {
            return;
        }
    }
}
