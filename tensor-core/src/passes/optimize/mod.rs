//! Makes a program cheaper without changing what it does. This is the one place where a guard can
//! be removed.
//!
//! # What the prover takes on trust
//!
//! | Fact | Why every device keeps it |
//! | --- | --- |
//! | Integer operations give the results of `ir::eval`. | They are exact everywhere, once divisors and shift counts are guarded. Nothing is known of a float, or of an integer made from one. |
//! | A parameter is at most its `max`. | The host refuses a larger extent or grid. |
//! | An extent is a multiple of its line size or alignment. | The kernel rounds it down itself, and the host refuses any other. |
//! | Axes of one dimension have one extent, and a view lies inside its buffer. | The host compares them at each launch, and checks a view when it is made. |
//! | `local_id` is below the workgroup's size. | Every API defines it so. |
//! | Lane and subgroup numbers, and the subgroup's size, are within their bounds. | No API promises full subgroups, so a back end clamps what it can't vouch for. |
//! | The grid has no empty axis, and a position lies in it. | The host launches no empty grid, and passes the product of the counts, which the kernel compares its number with. A kernel that reads an extent cuts it to the host's, and multiplies the counts itself. |
//! | A `requires(..)` holds. | The host tests it at each launch. It is assumed only if no float has a part in it. |
//! | A counter is below its trip count, and a range's value lies in the range. | Back ends test the counter before each turn, and the value is computed from it. |
//! | A branch's condition holds inside it, and fails after an arm that jumps away. | A jump is never dropped. An endless loop may be, so it doesn't count as one. Kernels that nest deeper than a driver honours are refused. |
//! | A variable holds what was last assigned to it, or zero. | Only its own invocation can reach it, all array indices are guarded, and back ends start it at zero. |
//! | A value is the same at each use. | No memory is undefined: buffers are initialised, and a back end zeroes shared arrays or reports reading them. A data race, or a shuffle from an inactive lane, can void this; only the CPU device is sure to be safe then. |
//!
//! A failed [`Stmt::Check`](crate::ir::Stmt::Check) doesn't stop an invocation, so nothing is learnt from a check.

mod dead_code;
mod linear;
mod ranges;
mod simplify;
#[cfg(test)]
mod tests;
mod variables;

pub use dead_code::remove_dead_code;

use super::Pass;

/// The first round makes indices constant and removes checks. That frees arrays to be split and
/// branches to be flattened, which the second round profits from.
pub(super) const PASSES: [(&str, Pass); 5] = [
    ("splitting arrays", variables::split_arrays),
    ("simplifying", simplify::simplify),
    ("splitting arrays again", variables::split_arrays),
    ("simplifying again", simplify::simplify),
    ("removing dead code", remove_dead_code),
];
