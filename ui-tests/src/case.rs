//! A program with a mistake, and the notes in it.

use std::fs;
use std::path::{Path, PathBuf};

/// One file under `cases/`.
pub struct Case {
    /// Relative to this package.
    pub path: PathBuf,
    pub title: String,
    /// Every line that is neither a note nor the title.
    pub lines: Vec<Line>,
    pub expected: Vec<Expected>,
}

/// A line of code, before and after its mends.
pub struct Line {
    pub text: String,
    pub mended: String,
}

/// One error that a case must give.
pub struct Expected {
    /// Counted from 1.
    pub line: usize,
    pub line_text: String,
    pub token: String,
    pub words: Vec<String>,
}

impl Expected {
    /// Whether the error is a failed `const` of the library's, which quotes the line only in a note.
    pub fn is_in_library(&self) -> bool {
        self.token == "the library"
    }
}

impl Case {
    /// The cases of one folder, sorted by name.
    pub fn all_in(folder: &str) -> Vec<Self> {
        let entries = fs::read_dir(Path::new("cases").join(folder)).expect("the folder exists");
        let paths = entries.map(|entry| entry.expect("the folder is readable").path());
        let mut paths: Vec<_> = paths
            .filter(|path| path.extension().is_some_and(|ending| ending == "rs"))
            .collect();
        paths.sort();
        let parse = |path: &PathBuf| {
            Self::parse(path).unwrap_or_else(|fault| panic!("{}: {fault}", path.display()))
        };
        paths.iter().map(parse).collect()
    }

    fn parse(path: &Path) -> Result<Self, String> {
        let source = fs::read_to_string(path).map_err(|error| error.to_string())?;
        let title = source
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("//! "))
            .ok_or("it needs a `//!` title")?;
        let mut case = Self {
            path: path.to_owned(),
            title: title.to_owned(),
            lines: Vec::new(),
            expected: Vec::new(),
        };
        let mut last_code = 0;
        for (number, text) in (1..).zip(source.lines()).skip(1) {
            if let Some(note) = text.trim().strip_prefix("//~ ") {
                case.add_note(note, last_code)
                    .map_err(|fault| format!("line {number}: {fault}"))?;
            } else {
                case.lines.push(Line {
                    text: text.to_owned(),
                    mended: text.to_owned(),
                });
                last_code = number;
            }
        }
        if case.expected.is_empty()
            || case
                .expected
                .iter()
                .any(|expected| expected.words.is_empty())
        {
            return Err("each error needs an `at` and a `says`".to_owned());
        }
        if case.expected.iter().any(Expected::is_in_library) && !path.starts_with("cases/build") {
            return Err("only a build-time error may point into the library".to_owned());
        }
        if case.lines.iter().all(|line| line.text == line.mended) {
            return Err("it needs a `mend`".to_owned());
        }
        Ok(case)
    }

    fn add_note(&mut self, note: &str, number: usize) -> Result<(), &'static str> {
        let line = self
            .lines
            .last_mut()
            .ok_or("a note goes under a line of code")?;
        match note.split_once(' ').ok_or("this note is empty")? {
            ("at", token) => {
                let line_text = line.text.clone();
                self.expected.push(Expected {
                    line: number,
                    line_text,
                    token: token.to_owned(),
                    words: Vec::new(),
                });
            }
            ("says", words) => self
                .expected
                .last_mut()
                .ok_or("`says` goes after `at`")?
                .words
                .push(words.to_owned()),
            ("mend", change) => {
                let (old, new) = change.split_once(" =>").ok_or("write `mend OLD => NEW`")?;
                if !line.mended.contains(old) {
                    return Err("the line above doesn't have this text");
                }
                line.mended = line.mended.replacen(old, new.trim_start(), 1);
            }
            _ => return Err("the notes are `at`, `says` and `mend`"),
        }
        Ok(())
    }

    /// The program without its mistake.
    pub fn twin(&self) -> String {
        self.lines
            .iter()
            .map(|line| format!("{}\n", line.mended))
            .collect()
    }

    /// The folder and the file's stem, as one identifier.
    pub fn name(&self) -> String {
        let path = self.path.with_extension("");
        path.iter()
            .skip(1)
            .map(|part| part.to_string_lossy())
            .collect::<Vec<_>>()
            .join("_")
    }

    /// The errors as they were blessed.
    pub fn snapshot(&self) -> String {
        let path = self.path.with_extension("stderr");
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }
}
