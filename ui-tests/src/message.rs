//! Reads rustc's output, and finds where it falls short of a case's notes and of the standard.

use crate::case::{Case, Expected};

const MOST_LINES: usize = 30;

/// Names from generated code and hidden modules. `__` covers the generated ones.
const HIDDEN: [&str; 10] = [
    "__", "Check", "After<", "Pass", "Never", "Probe", "At<", "Effect<", "Input<", "Operand<",
];

/// One error or warning.
pub struct Diagnostic<'a> {
    pub lines: Vec<&'a str>,
}

/// Splits compiler output at each line that opens an error or a warning.
pub fn diagnostics(output: &str) -> Vec<Diagnostic<'_>> {
    let mut all: Vec<Diagnostic<'_>> = Vec::new();
    for line in output.lines().filter(|line| !line.is_empty()) {
        match all.last_mut() {
            Some(last) if !line.starts_with("error") && !line.starts_with("warning") => {
                last.lines.push(line)
            }
            _ => all.push(Diagnostic { lines: vec![line] }),
        }
    }
    all
}

impl<'a> Diagnostic<'a> {
    /// The headline and the first excerpt, without the notes that have excerpts of their own.
    pub fn opening(&self) -> &[&'a str] {
        let end = self
            .lines
            .iter()
            .position(|line| line.starts_with("note:") || line.starts_with("help:"));
        &self.lines[..end.unwrap_or(self.lines.len())]
    }

    /// The line and column of the primary span.
    fn position(&self) -> Option<(usize, usize)> {
        let mut parts = self
            .lines
            .iter()
            .find_map(|line| line.trim_start().strip_prefix("--> "))?
            .rsplit(':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some((line, column))
    }

    fn meets(&self, expected: &Expected) -> bool {
        // A `const` of the library must still lead back to the user's line.
        let is_on_token = expected.is_in_library()
            && self
                .lines
                .iter()
                .any(|line| line.ends_with(&expected.line_text))
            || self.position().is_some_and(|(line, column)| {
                line == expected.line
                    && expected
                        .line_text
                        .get(column - 1..)
                        .is_some_and(|rest| rest.starts_with(&expected.token))
            });
        is_on_token
            && expected
                .words
                .iter()
                .all(|words| self.lines.iter().any(|line| line.contains(words)))
    }

    fn hidden_name(&self) -> Option<&'static str> {
        let is_label = |line: &&&str| line.trim_start().starts_with('|');
        let mut prominent = self.lines[..1]
            .iter()
            .chain(self.opening().iter().filter(is_label));
        // A span over several lines is underlined with `_`.
        prominent.find_map(|line| {
            HIDDEN
                .into_iter()
                .find(|name| line.trim_start_matches([' ', '|', '_']).contains(name))
        })
    }
}

/// Everything that is wrong with `output` as the errors of `case`.
pub fn faults(case: &Case, output: &str) -> Vec<String> {
    let (all, mut faults) = (diagnostics(output), Vec::new());
    if all.len() != case.expected.len() {
        faults.push(format!(
            "expected {} errors or warnings, but found {}",
            case.expected.len(),
            all.len()
        ));
    }
    for expected in case
        .expected
        .iter()
        .filter(|expected| !all.iter().any(|error| error.meets(expected)))
    {
        let Expected {
            line, token, words, ..
        } = expected;
        faults.push(format!(
            "no error at `{token}` on line {line} says {words:?}"
        ));
    }
    for error in &all {
        // A lone error's blank lines count too.
        let length = if all.len() == 1 {
            output.trim().lines().count()
        } else {
            error.lines.len()
        };
        if length > MOST_LINES {
            faults.push(format!("an error has {length} lines"));
        }
        faults.extend(
            error
                .hidden_name()
                .map(|name| format!("an error shows the hidden name `{name}`")),
        );
    }
    faults
        .into_iter()
        .map(|fault| format!("{}: {fault}", case.path.display()))
        .collect()
}
