//! Gets JSON from a stable rustdoc.
//!
//! That takes `RUSTC_BOOTSTRAP`, but build scripts watch the variable, and would have most
//! dependencies rebuilt. So cargo is given this program as its rustdoc, and only the real one sees it.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use crate::Result;

/// Set while this program stands in for rustdoc.
const STANDING_IN: &str = "TENSOR_CORE_API_RUSTDOC";

/// Documents the crate with every feature, and gives the file.
pub fn json() -> Result<PathBuf> {
    let program = env::current_exe()?;
    let target = program.ancestors().nth(2).ok_or("run this through cargo")?;
    succeed(
        Command::new(env!("CARGO"))
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args([
                "rustdoc",
                "--quiet",
                "--package",
                "tensor-core",
                "--lib",
                "--all-features",
                "--target-dir",
            ])
            .arg(target)
            .args(["--", "-Zunstable-options", "--output-format=json"])
            .env("RUSTDOC", &program)
            .env(STANDING_IN, "1"),
    )?;
    Ok(target.join("doc/tensor_core.json"))
}

pub fn is_standing_in() -> bool {
    env::var_os(STANDING_IN).is_some()
}

/// Runs the real rustdoc.
pub fn run(arguments: &[OsString]) -> Result<()> {
    succeed(
        Command::new("rustdoc")
            .args(arguments)
            .env("RUSTC_BOOTSTRAP", "1"),
    )
}

fn succeed(command: &mut Command) -> Result<()> {
    if command.status()?.success() {
        Ok(())
    } else {
        Err(format!("{} failed", command.get_program().display()).into())
    }
}
