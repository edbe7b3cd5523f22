//! Where in a kernel something went wrong.

use std::fmt;

use super::Mend;

/// A place in a kernel's Rust source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The file, as rustc names it.
    pub file: &'static str,
    /// The line, counted from 1.
    pub line: u32,
}

/// One of the two memory accesses that make up an [`Error::Race`](crate::Error::Race).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RacingAccess {
    /// Where the access is written.
    pub location: Location,
    /// The workgroup that made it.
    pub workgroup: u32,
    /// The `local_id()` of the invocation that made it.
    pub invocation: u32,
    /// Whether it changed the memory.
    pub writes: bool,
    /// For the race as a whole. An `Error` has no room for it elsewhere.
    pub(crate) mend: Mend,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl fmt::Display for RacingAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            location,
            workgroup,
            invocation,
            writes,
            ..
        } = self;
        let verb = if *writes { "writes" } else { "reads" };
        write!(
            f,
            "invocation {invocation} of workgroup {workgroup} {verb} it at {location}"
        )
    }
}
