//! A tuner's choices on disk.
//!
//! The file is text. Its first line has the format's version, the crate's, and the adapter. Each
//! later line is the sizes, the candidates and the number of the chosen one, with tabs between.
//!
//! Choices are appended under a lock on the file, so that writers lose none of each other's. Of two
//! lines for one question, the later counts.

use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use parking_lot::Mutex;

const FORMAT: u32 = 1;

pub struct Cache {
    path: Option<PathBuf>,
    /// The first line, with its end.
    header: String,
    known: Mutex<Known>,
}

/// What has been read of the file.
#[derive(Default)]
struct Known {
    /// Where the last whole line ends.
    end: u64,
    /// By the sizes and the candidates.
    choices: HashMap<String, usize>,
}

pub fn default_folder() -> Option<PathBuf> {
    variable("TENSOR_CORE_CACHE").or_else(|| Some(users_folder()?.join("tensor-core")))
}

fn users_folder() -> Option<PathBuf> {
    // These count on every platform, where the crate would heed only the platform's own.
    let chosen = variable("XDG_CACHE_HOME")
        .or_else(|| variable("LOCALAPPDATA"))
        .or_else(|| Some(variable("HOME").filter(|_| cfg!(windows))?.join(".cache")));
    chosen.or_else(|| {
        let platform = choose_native_strategy().ok()?;
        // An empty `HOME` names no folder.
        (platform.home_dir() != Path::new("")).then(|| platform.cache_dir())
    })
}

fn variable(name: &str) -> Option<PathBuf> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

fn question(candidates: &str, sizes: &[usize]) -> String {
    format!(
        "{sizes:?}\t{}",
        candidates.split_whitespace().collect::<Vec<_>>().join(" ")
    )
}

impl Cache {
    pub fn new(folder: Option<PathBuf>, adapter: &str, name: &str) -> Self {
        let hash = BuildHasherDefault::<rustc_hash::FxHasher>::default().hash_one((adapter, name));
        let stem: String = name
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .take(40)
            .collect();
        let header = format!(
            "tensor-core tuning {FORMAT} {} {adapter:?} {name:?}\n",
            env!("CARGO_PKG_VERSION")
        );
        Self {
            path: folder.map(|folder| folder.join(format!("{stem}-{hash:016x}.txt"))),
            header,
            known: Mutex::default(),
        }
    }

    pub fn find(&self, candidates: &str, sizes: &[usize]) -> Option<usize> {
        let mut file = File::open(self.path.as_ref()?).ok()?;
        let mut known = self.known.lock();
        // A file system without locks is used all the same.
        drop(file.lock_shared());
        known.catch_up(&mut file, &self.header).ok()?;
        known.choices.get(&question(candidates, sizes)).copied()
    }

    pub fn store(&self, candidates: &str, sizes: &[usize], choice: usize) {
        if let Some(path) = &self.path
            && let Err(error) = self.append(path, &question(candidates, sizes), choice)
        {
            log::warn!("can't keep a tuning choice in {}: {error}", path.display());
        }
    }

    fn append(&self, path: &Path, question: &str, choice: usize) -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        let mut known = self.known.lock();
        drop(file.lock());
        known.catch_up(&mut file, &self.header)?;
        if known.choices.get(question) == Some(&choice) {
            return Ok(());
        }
        // What lies past the last whole line is damaged, or for something else.
        file.set_len(known.end)?;
        file.seek(SeekFrom::Start(known.end))?;
        let header = if known.end == 0 { &self.header } else { "" };
        file.write_all(format!("{header}{question}\t{choice}\n").as_bytes())
    }
}

impl Known {
    /// Reads the lines that are new. A file that doesn't start with `header` has none.
    fn catch_up(&mut self, file: &mut File, header: &str) -> io::Result<()> {
        if !holds(file, 0, header)? {
            *self = Self::default();
            return Ok(());
        }
        // A file that no longer has a line's end there has been written anew.
        if self.end == 0 || !holds(file, self.end - 1, "\n")? {
            self.choices.clear();
            self.end = header.len() as u64;
        }
        let mut news = Vec::new();
        file.seek(SeekFrom::Start(self.end))?;
        file.read_to_end(&mut news)?;
        // A line without its end has been cut short.
        let lines = news.split_inclusive(|&byte| byte == b'\n');
        for line in lines.filter(|line| line.ends_with(b"\n")) {
            self.end += line.len() as u64;
            self.choices.extend(parse(line));
        }
        Ok(())
    }
}

/// Whether `file` has `text` at `start`.
fn holds(file: &mut File, start: u64, text: &str) -> io::Result<bool> {
    let mut found = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(text.len() as u64).read_to_end(&mut found)?;
    Ok(found == text.as_bytes())
}

fn parse(line: &[u8]) -> Option<(String, usize)> {
    let (question, choice) = str::from_utf8(line).ok()?.trim_end().rsplit_once('\t')?;
    Some((question.to_owned(), choice.parse().ok()?))
}
