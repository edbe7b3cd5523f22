//! A tuner's choices on disk.
//!
//! The file is text. Its first line has the format's version, the crate's, and the adapter. Each
//! later line is the sizes, the candidates and the number of the chosen one, with tabs between.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault};
use std::path::PathBuf;

const FORMAT: u32 = 1;

pub struct Cache {
    path: Option<PathBuf>,
    header: String,
}

pub fn default_folder() -> Option<PathBuf> {
    let variable = |name| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let in_home = if cfg!(target_os = "macos") {
        "Library/Caches"
    } else {
        ".cache"
    };
    let users = || {
        variable("XDG_CACHE_HOME")
            .or_else(|| variable("LOCALAPPDATA"))
            .or_else(|| Some(variable("HOME")?.join(in_home)))
    };
    variable("TENSOR_CORE_CACHE").or_else(|| Some(users()?.join("tensor-core")))
}

fn prefix(candidates: &str, sizes: &[usize]) -> String {
    format!(
        "{sizes:?}\t{}\t",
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
            "tensor-core tuning {FORMAT} {} {adapter:?} {name:?}",
            env!("CARGO_PKG_VERSION")
        );
        Self {
            path: folder.map(|folder| folder.join(format!("{stem}-{hash:016x}.txt"))),
            header,
        }
    }

    /// The stored lines, or none if the file is missing, damaged or for something else.
    fn lines(&self) -> Vec<String> {
        let text = self
            .path
            .as_ref()
            .and_then(|path| fs::read_to_string(path).ok())
            .unwrap_or_default();
        // A line without its end has been cut short.
        let mut lines = text
            .split_inclusive('\n')
            .filter_map(|line| line.strip_suffix('\n'));
        if lines.next() == Some(&self.header) {
            lines.map(str::to_owned).collect()
        } else {
            Vec::new()
        }
    }

    pub fn find(&self, candidates: &str, sizes: &[usize]) -> Option<usize> {
        let prefix = prefix(candidates, sizes);
        self.lines()
            .iter()
            .find_map(|line| line.strip_prefix(&prefix)?.parse().ok())
    }

    pub fn store(&self, candidates: &str, sizes: &[usize], choice: usize) {
        let (Some(path), prefix) = (&self.path, prefix(candidates, sizes)) else {
            return;
        };
        let kept = self
            .lines()
            .into_iter()
            .filter(|line| !line.starts_with(&prefix));
        let text: String = [self.header.clone()]
            .into_iter()
            .chain(kept)
            .chain([format!("{prefix}{choice}")])
            .map(|line| line + "\n")
            .collect();
        let draft = path.with_extension(format!("{}.tmp", std::process::id()));
        let write = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(&draft, text)?;
            fs::rename(&draft, path)
        };
        if let Err(error) = write() {
            log::warn!("can't keep a tuning choice in {}: {error}", path.display());
        }
    }
}
