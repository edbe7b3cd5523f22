//! Finds the checkpoint in a model's folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::error::Result;
use crate::io::FileProblem;
use crate::io::refusal::{file_error, io_error};

/// In the order that Hugging Face's libraries look for them.
const USUAL_NAMES: [&str; 2] = ["model.safetensors", "model.safetensors.index.json"];

/// A file of a usual name, or else the folder's only index, or else its only safetensors file.
pub(super) fn checkpoint_in(folder: &Path) -> Result<PathBuf> {
    let names = visible_names(folder).map_err(|error| io_error(folder, "read", error))?;
    if let Some(usual) = USUAL_NAMES
        .iter()
        .find(|usual| names.iter().any(|name| name == *usual))
    {
        return Ok(folder.join(usual));
    }
    let ending = |suffix| Vec::from_iter(names.iter().filter(|name| name.ends_with(suffix)));
    let mut candidates = ending(".safetensors.index.json");
    if candidates.is_empty() {
        candidates = ending(".safetensors");
    }
    let refusal =
        |cause: &str| file_error(folder, FileProblem::Io(io::ErrorKind::InvalidInput), cause);
    match candidates[..] {
        [] => Err(refusal("it is a folder with no safetensors file in it")),
        // Only the index can say whether all of a model is there.
        _ if candidates.iter().all(|name| is_shard(name)) => {
            Err(refusal("it is a folder of shards with no index").with_fix(
                "download `model.safetensors.index.json` too, or `Checkpoint::merge` the shards",
            ))
        }
        [only] => Ok(folder.join(only)),
        [first, second, ..] => {
            let cause = format!(
                "it is a folder with several checkpoints, such as `{first}` and `{second}`"
            );
            Err(refusal(&cause).with_fix("give the path of one"))
        }
    }
}

/// Sorted. macOS leaves a hidden twin beside each file that it copies.
fn visible_names(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    Ok(names)
}

/// Whether it is named like `model-00001-of-00002.safetensors`.
fn is_shard(name: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    name.rsplit_once("-of-")
        .is_some_and(|(before, after)| before.ends_with(is_digit) && after.starts_with(is_digit))
}
