//! Makes the errors of files.

use std::io;
use std::path::Path;

use super::FileProblem;
use crate::error::{Error, Source};

const LONGEST_CAUSE: usize = 300;

/// Text from a file must not break a message's line, or steer a terminal.
fn printable(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|c| if c.is_control() { ' ' } else { c })
}

pub(super) fn file_error(path: &Path, problem: FileProblem, cause: impl AsRef<str>) -> Error {
    Error::File {
        path: printable(&path.to_string_lossy()).collect(),
        problem,
        cause: printable(cause.as_ref()).take(LONGEST_CAUSE).collect(),
        fix: problem.fix(),
        source: None,
    }
}

pub(super) fn io_error(path: &Path, verb: &str, error: io::Error) -> Error {
    let cause = format!("can't {verb} it: {error}");
    file_error(path, FileProblem::Io(error.kind()), cause).with_source(error)
}

impl Error {
    /// Keeps the error behind a file's.
    pub(super) fn with_source(mut self, error: impl Into<Source>) -> Self {
        if let Self::File { source, .. } = &mut self {
            *source = Some(error.into());
        }
        self
    }

    /// Gives a file's error better advice than its kind has.
    pub(super) fn with_fix(mut self, advice: &'static str) -> Self {
        if let Self::File { fix, .. } = &mut self {
            *fix = advice;
        }
        self
    }
}
