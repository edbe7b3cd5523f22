//! How to mend a data race.

use std::fmt;

use super::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mend {
    /// Nothing is known of the code around the two accesses.
    Any,
    BarrierBefore {
        line: LineNumber,
    },
    BarrierAfterTurn {
        loop_line: LineNumber,
    },
    /// Only a subgroup's barrier lies between them.
    WiderBarrier,
    /// One line reads a neighbour's element and writes its own.
    SplitLine,
    Atomic,
    OneWriter,
    /// A loop takes several invocations over the same elements of an output.
    OwnTurns,
    AcrossWorkgroups,
}

/// Unaligned, so that it takes no room in an `Error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LineNumber([u8; 4]);

impl From<Location> for LineNumber {
    fn from(location: Location) -> Self {
        Self(location.line.to_le_bytes())
    }
}

impl fmt::Display for LineNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        u32::from_le_bytes(self.0).fmt(f)
    }
}

impl fmt::Display for Mend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::BarrierBefore { line } => {
                return write!(f, "put a `barrier()` between the two, before line {line}");
            }
            Self::BarrierAfterTurn { loop_line } => {
                return write!(
                    f,
                    "they are in different turns of the loop at line {loop_line}, so end its body \
                     with a `barrier()`"
                );
            }
            Self::Any => {
                "put a `barrier()` between the two, give each element one writer, or use an atomic"
            }
            Self::WiderBarrier => {
                "they are in different subgroups, so use `barrier()` in place of `subgroup_barrier()`"
            }
            Self::SplitLine => "read into a variable, wait at a `barrier()`, and then write",
            Self::Atomic => {
                "update it with an atomic such as `fetch_add`, or combine the values with \
                 `workgroup_sum` and let one invocation write"
            }
            Self::OneWriter => {
                "give each invocation its own element, or let one write, as under \
                 `if local_id() == 0`"
            }
            Self::OwnTurns => {
                "share out the loop's elements, as with `step_by(workgroup_size())`, or end its \
                 body with a `barrier()`"
            }
            Self::AcrossWorkgroups => {
                "no barrier orders two workgroups, so give each its own elements, or use an atomic \
                 such as `fetch_add`"
            }
        })
    }
}
