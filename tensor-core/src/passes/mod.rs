//! Analyses and transformations of the IR.

pub mod lifetimes;
pub mod nesting;
mod optimize;
mod termination;
mod uniformity;

pub use optimize::remove_dead_code;

use crate::error::Result;
use crate::ir::Program;

/// Validates a freshly lowered program and readies it for a device.
pub fn run(program: Program, optimize: bool) -> Result<Program> {
    uniformity::check(&program)?;
    let program = if optimize {
        optimize::optimize(program)
    } else {
        program
    };
    Ok(termination::end_loops_after_faults(program))
}
