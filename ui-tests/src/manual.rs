//! Writes `docs/errors.md` from the cases and their snapshots.

use crate::case::{Case, Expected};
use crate::message::diagnostics;

const INTRODUCTION: &str = include_str!("introduction.md");

/// Each chapter's folder and heading.
const CHAPTERS: [(&str, &str); 7] = [
    ("launch", "At a launch"),
    ("shape", "In a shape"),
    ("signature", "In a signature"),
    ("body", "In a body"),
    ("block", "In a block kernel"),
    ("library", "With the library"),
    ("build", "Found by `cargo build`"),
];

/// The text of `docs/errors.md`.
pub fn manual() -> String {
    let mut text = INTRODUCTION.to_owned();
    for (folder, heading) in CHAPTERS {
        text += &format!("\n## {heading}\n");
        text.extend(Case::all_in(folder).iter().map(section));
    }
    text
}

/// The program with its mend as a diff, and then the error.
fn section(case: &Case) -> String {
    let mut code = String::new();
    let is_boilerplate =
        |text: &str| ["", "use tensor_core::prelude::*;", "fn main() {}"].contains(&text);
    for line in case.lines.iter().filter(|line| !is_boilerplate(&line.text)) {
        code += &match (&line.text, &line.mended) {
            (text, mended) if text == mended => format!(" {text}\n"),
            (text, mended) if mended.trim().is_empty() => format!("-{text}\n"),
            (text, mended) => format!("-{text}\n+{mended}\n"),
        };
    }
    let snapshot = case.snapshot();
    let mut error = String::new();
    for diagnostic in diagnostics(&snapshot) {
        let is_told = |line: &&&str| {
            !["-->", "= help: the trait", "= note: this error"]
                .iter()
                .any(|start| line.trim_start().starts_with(start))
        };
        let mut lines: Vec<_> = diagnostic.opening().iter().filter(is_told).collect();
        lines.pop_if(|line| line.trim() == "|");
        if case.expected.iter().any(Expected::is_in_library) {
            lines.truncate(1);
        }
        error.extend(lines.into_iter().map(|line| format!("{line}\n")));
    }
    format!(
        "\n### {}\n\n```diff\n{code}```\n\n```text\n{error}```\n",
        case.title
    )
}
