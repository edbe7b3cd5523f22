//! Copies a core of the behaviour tests, with two changes that keep every line in its place.
//!
//! Each test becomes an export for JavaScript to call. And each call that would block becomes its
//! namesake in `Suspending`, which awaits the async twin.

use std::path::{Path, PathBuf};
use std::{fs, io};

const SOURCE: &str = "../../tests/behaviour";

/// A folder's `mod.rs` keeps only the modules that are listed too.
const CORE: &[&str] = &[
    "first_kernels.rs",
    "arguments/mod.rs",
    "arguments/extents.rs",
    "arguments/structs.rs",
    "arranging/mod.rs",
    "arranging/scans.rs",
    "blocks/mod.rs",
    "blocks/classics.rs",
    "blocks/faults.rs",
    "language/mod.rs",
    "language/atomics.rs",
    "language/casts.rs",
    "language/control.rs",
    "language/enums.rs",
    "language/faults.rs",
    "language/floats.rs",
    "language/integers.rs",
    "language/lines.rs",
    "language/maths.rs",
    "language/meeting.rs",
    "language/narrow.rs",
    "language/panics.rs",
    "language/poison.rs",
    "language/scans.rs",
    "language/subgroups.rs",
    "language/widths.rs",
];

const BLOCKING: [&str; 4] = ["to_vec", "to_scalar", "to_device", "check"];

fn is_left_out(line: &str, folder: &Path) -> bool {
    let module = line
        .strip_prefix("mod ")
        .and_then(|rest| rest.strip_suffix(';'));
    module.is_some_and(|module| {
        let file = folder.join(format!("{module}.rs"));
        !CORE.iter().any(|kept| file == Path::new(kept))
    })
}

fn adapt(text: &str, folder: &Path) -> String {
    let lines = text
        .lines()
        .map(|line| if is_left_out(line, folder) { "" } else { line });
    let mut text = Vec::from_iter(lines).join("\n");
    for call in BLOCKING {
        text = text.replace(&format!(".{call}("), &format!(".suspending().{call}("));
    }
    while let Some(start) = text.find("#[test]") {
        let (_, function) = text[start..]
            .split_once("fn ")
            .expect("a test is a function");
        let (name, _) = function.split_once('(').expect("it has parameters");
        text = text.replacen("#[test]", &format!("export_test!({name});"), 1);
    }
    let import = "use tensor_core::prelude::*;";
    let both = "use {crate::waiting::Suspend as _, tensor_core::prelude::*};";
    text.replace(import, both) + "\nuse crate::waiting::Suspend as _;\n"
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={SOURCE}");
    let output = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets it"));
    let mut modules = String::new();
    for file in CORE {
        let folder = Path::new(file).parent().expect("it names a file");
        let text = fs::read_to_string(Path::new(SOURCE).join(file))?;
        let copy = output.join(file);
        fs::create_dir_all(output.join(folder))?;
        fs::write(&copy, adapt(&text, folder))?;
        let name = file.trim_end_matches(".rs").trim_end_matches("/mod");
        if !name.contains('/') {
            modules += &format!("#[path = {copy:?}] mod {name};\n");
        }
    }
    fs::write(output.join("behaviour.rs"), modules)
}
