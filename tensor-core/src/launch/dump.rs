//! Saves the PTX of every kernel that a program launches, on whatever device it runs.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use super::plan::Plan;
use crate::device::PTX_PRINTERS;
use crate::error::{Error, Result};
use crate::ir::Target;

const VARIABLE: &str = "TENSOR_CORE_DUMP_PTX";

/// Writes a file for each generation of cards, if the environment names a folder.
pub fn dump_ptx(specialise: impl Fn(&Target) -> Result<Plan>) -> Result<()> {
    let Some(folder) = std::env::var_os(VARIABLE).filter(|folder| !folder.is_empty()) else {
        return Ok(());
    };
    let folder = PathBuf::from(folder);
    let mut last: Option<Plan> = None;
    for printer in PTX_PRINTERS {
        // Only blocks are lowered differently for each generation.
        let kept = last
            .take()
            .filter(|plan| plan.executable.program.choices.is_empty());
        let plan = kept.map_or_else(|| specialise(&printer.target), Ok);
        // The CPU device takes kernels that are too large for any card.
        let Ok(plan) = plan.inspect_err(|error| log::warn!("no PTX: {error}")) else {
            continue;
        };
        let program = &last.insert(plan).executable.program;
        let source = (printer.print)(program)?;
        let mut hasher = DefaultHasher::new();
        source.hash(&mut hasher);
        let name = format!(
            "{}-{:016x}.{}.ptx",
            program.name,
            hasher.finish(),
            printer.name
        );
        std::fs::create_dir_all(&folder)
            .and_then(|()| std::fs::write(folder.join(name), source))
            .map_err(|error| Error::Environment {
                variable: VARIABLE,
                found: format!("{}`, and writing there gives `{error}", folder.display()),
                expected: "a folder that can be written",
            })?;
    }
    Ok(())
}
