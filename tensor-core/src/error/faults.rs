//! Words a kernel's fault for whoever can mend it: the kernel's author, or the caller of an op.
//!
//! A fault shows long after its launch, and an op's caller has never seen the kernel. So an op that
//! can fault marks its thread while it launches, and the device keeps that mark beside the launch.

use std::cell::Cell;
use std::panic;

use super::{Error, Location};

impl Error {
    pub(crate) fn out_of_range(
        kernel: &'static str,
        location: Location,
        target: String,
        [index, bound]: [u32; 2],
        fix: &'static str,
    ) -> Self {
        Self::OutOfRange {
            kernel,
            location,
            target,
            index,
            given: index.into(),
            bound,
            fix,
        }
    }

    pub(crate) fn division_by_zero(kernel: &'static str, location: Location) -> Self {
        Self::DivisionByZero {
            kernel,
            location,
            fix: "test the divisor, or the step, first",
        }
    }
}

/// An op that can fault.
pub(crate) struct FaultingOp {
    pub name: &'static str,
    /// The argument that it indexes or divides.
    pub operand: &'static str,
    pub fix: &'static str,
}

/// One call of a [`FaultingOp`].
#[derive(Clone, Copy)]
pub(crate) struct OpCall {
    pub op: &'static FaultingOp,
    caller: &'static panic::Location<'static>,
    axis: u8,
    has_signed_indices: bool,
}

thread_local! {
    static CURRENT: Cell<Option<OpCall>> = const { Cell::new(None) };
}

/// Until it is dropped, this thread's launches belong to one [`OpCall`].
pub(crate) struct Entered(Option<OpCall>);

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

impl OpCall {
    #[inline]
    #[track_caller]
    pub fn new(op: &'static FaultingOp) -> Self {
        Self {
            op,
            caller: panic::Location::caller(),
            axis: 0,
            has_signed_indices: false,
        }
    }

    /// For an op that indexes `axis` of its operand.
    pub fn indexing(self, axis: usize, has_signed_indices: bool) -> Self {
        Self {
            axis: axis as u8,
            has_signed_indices,
            ..self
        }
    }

    #[inline]
    #[must_use]
    pub fn enter(self) -> Entered {
        Entered(CURRENT.replace(Some(self)))
    }

    /// The call that this thread is launching for.
    #[inline]
    pub fn current() -> Option<Self> {
        CURRENT.get()
    }

    /// The fault of a launch, in the terms of the call that made it, if one did.
    pub fn reword(call: Option<Self>, fault: Error) -> Error {
        let Some(call) = call else { return fault };
        let location = Location {
            file: call.caller.file(),
            line: call.caller.line(),
        };
        match fault {
            Error::OutOfRange { index, bound, .. } => Error::OutOfRange {
                kernel: call.op.name,
                location,
                target: format!("axis {} of `{}`", call.axis, call.op.operand),
                index,
                given: if call.has_signed_indices {
                    index.cast_signed().into()
                } else {
                    index.into()
                },
                bound,
                fix: call.op.fix,
            },
            Error::DivisionByZero { .. } => Error::DivisionByZero {
                kernel: call.op.name,
                location,
                fix: call.op.fix,
            },
            other => other,
        }
    }
}
