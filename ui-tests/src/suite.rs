//! Runs trybuild over a set of cases.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::case::Case;

const BLESSED_BY: &str = "blessed-by.txt";
/// Set for the process that compiles copies of the cases.
const COPYING: &str = "UI_TESTS_COPYING";

/// Cases that trybuild compiles in one way.
pub struct Suite {
    /// The name of the test that runs it.
    pub test: &'static str,
    pub cases: Vec<Case>,
    /// Cases whose twins must build. Any at all switch trybuild from `cargo check` to `cargo build`.
    pub twins: Vec<Case>,
}

/// Whether snapshots are being written instead of compared.
pub fn is_blessing() -> bool {
    env::var_os("TRYBUILD").is_some_and(|mode| mode == "overwrite")
}

/// The compiler's version, and whether it has the source of `std`, which its notes then quote.
fn rustc_version() -> String {
    let ask = |question: &str| {
        let output = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
            .arg(question)
            .output();
        String::from_utf8_lossy(&output.expect("rustc runs").stdout)
            .trim()
            .to_owned()
    };
    let has_source = Path::new(&ask("--print=sysroot"))
        .join("lib/rustlib/src")
        .exists();
    format!(
        "{}, {} rust-src\n",
        ask("--version"),
        if has_source { "with" } else { "without" }
    )
}

fn write(path: &Path, text: &str) {
    let written = path
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, text));
    written.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
}

impl Suite {
    /// Compiles the cases, and gives the output of each.
    pub fn run(&self) -> Vec<String> {
        let copies: Vec<_> = self
            .cases
            .iter()
            .map(|case| Path::new("wip").join(&case.path))
            .collect();
        if env::var_os(COPYING).is_some() {
            self.trybuild(copies.iter());
            std::process::exit(0);
        }
        if is_blessing() {
            write(Path::new(BLESSED_BY), &rustc_version());
        }
        if fs::read_to_string(BLESSED_BY)
            .is_ok_and(|version| version.trim() == rustc_version().trim())
        {
            self.trybuild(self.cases.iter().map(|case| &case.path));
            return self.cases.iter().map(Case::snapshot).collect();
        }
        // trybuild gives up its output only by blessing, which an environment variable turns on.
        for (case, copy) in self.cases.iter().zip(&copies) {
            write(
                copy,
                &fs::read_to_string(&case.path).expect("the case is readable"),
            );
        }
        let mut child = Command::new(env::current_exe().expect("the test knows its own path"));
        child
            .args([self.test, "--exact"])
            .env("TRYBUILD", "overwrite")
            .env(COPYING, "1");
        let child = child.output().expect("the test can start itself");
        assert!(
            child.status.success(),
            "{}",
            String::from_utf8_lossy(&child.stderr)
        );
        let read = |copy: &PathBuf| {
            fs::read_to_string(copy.with_extension("stderr")).expect("trybuild wrote it")
        };
        copies.iter().map(read).collect()
    }

    fn trybuild<'a>(&self, paths: impl Iterator<Item = &'a PathBuf>) {
        let tests = trybuild::TestCases::new();
        paths.for_each(|path| tests.compile_fail(path));
        if !self.twins.is_empty() {
            let path = Path::new("wip/twins.rs");
            write(path, &self.all_twins());
            tests.pass(path);
        }
    }

    /// One program with a module for each twin, since each program costs a link.
    fn all_twins(&self) -> String {
        let (mut modules, mut mains) = (String::new(), String::new());
        for case in &self.twins {
            let (name, twin) = (case.name(), case.twin().replace("fn main(", "pub fn main("));
            modules += &format!("mod {name} {{{twin}}}\n");
            mains += &format!("    std::hint::black_box({name}::main as fn() -> _);\n");
        }
        format!("#![allow(unused_imports)]\n{modules}\nfn main() {{\n{mains}}}\n")
    }
}
