//! A compiled kernel, one launch of it, and what comes of that.

use std::any::Any;
use std::sync::Arc;

use super::{Allocation, Erased, Shareable};
use crate::error::{Error, Result};
use crate::ir::Site;

/// How many launches can report a fault before the reports must be read.
pub const FAULT_SLOTS: usize = 8192;

/// How many launches can be timed before the times must be read.
pub const TIMED_LAUNCHES: usize = 1024;

/// A back end's form of a program.
#[derive(Clone)]
pub struct Kernel(Arc<Erased>);

impl Kernel {
    pub fn new(code: Arc<impl Any + Shareable>) -> Self {
        Self(code)
    }

    /// What the back end made it of.
    #[inline]
    pub fn code<T: Any>(&self) -> &T {
        self.0
            .downcast_ref()
            .expect("a kernel runs on the device that compiled it")
    }
}

/// What a compiled kernel takes for each invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resources {
    /// The registers, of 32 bits each.
    pub registers: u32,
    /// What is kept in memory instead, which is slow: values for which there was no register, and
    /// arrays that are indexed at run time.
    pub spilled_bytes: u32,
}

/// The work of compiling. It runs without the device's lock, so other threads go on launching.
pub type Compilation = Box<dyn FnOnce() -> Result<Kernel>>;

pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    /// The program's parameters. If it can fault, one of them is a slot below [`FAULT_SLOTS`].
    pub words: &'a [u32],
    /// One for each of the program's tensors. An empty tensor has no memory.
    pub tensors: &'a [Option<&'a Allocation>],
    /// At least 1.
    pub workgroups: u32,
    pub is_timed: bool,
}

/// A back end's form of several launches, which it starts as one.
pub type Chain = Box<Erased>;

/// Whether a launch faulted.
pub enum Outcome {
    Clean,
    /// It will say in the slot that its words name.
    InSlot,
    Faulted(Box<Error>),
}

/// A check that failed.
#[derive(Clone, Copy)]
pub struct FaultReport {
    pub site: Site,
    pub index: u32,
    pub bound: u32,
}
