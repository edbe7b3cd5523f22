//! A sharded checkpoint's index: JSON whose `weight_map` gives each tensor's file.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use super::{LARGEST_HEADER, read};
use crate::error::{Error, Result};
use crate::io::input::Input;
use crate::io::refusal::file_error;
use crate::io::{Checkpoint, FileProblem};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Each tensor's shard, as a path from the index's folder.
type WeightMap = BTreeMap<String, PathBuf>;

fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)
}

/// A header's length may start with a `{` too, but it ends in zeros.
pub(super) fn is_json(input: &Input) -> bool {
    without_mark(&input.start)
        .trim_ascii_start()
        .starts_with(b"{")
        && !input.start.contains(&0)
}

/// The index decides where a tensor comes from. One that it leaves out is taken from the shard that
/// has it, as Hugging Face's libraries do.
pub(super) fn open(index: &Input) -> Result<Checkpoint> {
    let map = read_map(index)?;
    let mut checkpoint = Checkpoint::empty(index.path.display().to_string());
    let mut homes = BTreeMap::new();
    for shard in BTreeSet::from_iter(map.values()) {
        let part = open_shard(index, shard)?;
        for (key, value) in part.metadata {
            checkpoint.metadata.entry(key).or_insert(value);
        }
        for (name, entry) in part.entries {
            let other = homes.insert(name.clone(), shard);
            match (map.get(&name), other) {
                (Some(listed), _) if listed != shard => {}
                (None, Some(other)) => {
                    let [first, second] = [other, shard].map(|shard| shard.display());
                    let cause = format!(
                        "it leaves out `{name}`, which is in both `{first}` and `{second}`"
                    );
                    return Err(index.error(FileProblem::BadIndex, cause));
                }
                _ => _ = checkpoint.entries.insert(name, entry),
            }
        }
    }
    if let Some((name, shard)) = map
        .iter()
        .find(|(name, _)| !checkpoint.entries.contains_key(*name))
    {
        let truth = match homes.get(name) {
            Some(home) => format!("it is in `{}`", home.display()),
            None => "no shard has it".to_owned(),
        };
        let cause = format!("it lists `{name}` under `{}`, but {truth}", shard.display());
        return Err(index.error(FileProblem::BadIndex, cause));
    }
    Ok(checkpoint)
}

/// Looks beside the index's own path. In Hugging Face's cache that is a link, whose target has no
/// shards beside it.
fn open_shard(index: &Input, shard: &Path) -> Result<Checkpoint> {
    const MISSING: FileProblem = FileProblem::Io(io::ErrorKind::NotFound);
    let path = index.path.with_file_name(shard);
    match Input::open(&path) {
        Err(Error::File {
            problem: MISSING,
            source: Some(source),
            ..
        }) => {
            let name = index.path.file_name().unwrap_or_default().display();
            let error = file_error(&path, MISSING, format!("this shard of `{name}` is missing"));
            Err(error
                .with_fix("download it into the index's folder")
                .with_source(source))
        }
        input => read::open(input?),
    }
}

fn read_map(index: &Input) -> Result<WeightMap> {
    if index.length > LARGEST_HEADER {
        let cause = format!(
            "it is text of {} bytes, and an index may have {LARGEST_HEADER}",
            index.length
        );
        return Err(index.error(FileProblem::WrongFormat, cause));
    }
    let text = index.read(0, index.length, "the index")?;
    let json: Value = serde_json::from_slice(without_mark(&text)).map_err(|error| {
        let refusal = if error.is_eof() {
            index.error(FileProblem::Truncated, format!("it is truncated: {error}"))
        } else {
            index.error(
                FileProblem::BadIndex,
                format!("its JSON is malformed: {error}"),
            )
        };
        refusal.with_source(error)
    })?;
    let Some(map) = json["weight_map"].as_object() else {
        let cause = "it is JSON with no `weight_map`, not a safetensors file or an index of them";
        return Err(index.error(FileProblem::WrongFormat, cause));
    };
    let entry = |(name, shard): (&String, &Value)| match shard.as_str().and_then(inside_folder) {
        Some(path) => Ok((name.clone(), path)),
        None => {
            let cause =
                format!("it lists `{name}` under {shard}, which is not a path inside its folder");
            let error = index.error(FileProblem::BadIndex, cause);
            Err(error.with_fix("keep the shards beside the index, and list them by their names"))
        }
    };
    map.iter().map(entry).collect()
}

/// The path in one spelling, unless it leaves the folder. Links are the user's own, and may.
fn inside_folder(shard: &str) -> Option<PathBuf> {
    let mut path = PathBuf::new();
    for component in Path::new(shard).components() {
        match component {
            Component::Normal(name) => path.push(name),
            Component::CurDir => {}
            _ => return None,
        }
    }
    path.file_name().is_some().then_some(path)
}
