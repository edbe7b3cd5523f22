//! Rules about the repository itself, held by reading its files.

mod imports;
mod manual;
mod paths;

use std::fs;
use std::path::{Path, PathBuf};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(in_repository(path))
        .unwrap_or_else(|error| panic!("can't read {path}: {error}"))
}

/// The files under `folder` whose names end in `suffix`, as paths from that folder.
fn files_under(folder: &str, suffix: &str) -> Vec<String> {
    let mut files = Vec::new();
    for entry in fs::read_dir(in_repository(folder))
        .unwrap()
        .map(Result::unwrap)
    {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.extend(
                files_under(&format!("{folder}/{name}"), suffix)
                    .iter()
                    .map(|file| format!("{name}/{file}")),
            );
        } else if name.ends_with(suffix) {
            files.push(name);
        }
    }
    files.sort();
    files
}
