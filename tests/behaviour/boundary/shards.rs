//! Sharded checkpoints, and folders that hold a checkpoint.

use std::io::ErrorKind;
use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;
use tensor_core::Result;
use tensor_core::io::{
    Checkpoint, FileProblem, HostTensor, read_safetensors, write_safetensors_with_metadata,
};

use super::{LFS_POINTER, problem};

const INDEX: &str = "model.safetensors.index.json";
const FIRST: &str = "model-00001-of-00002.safetensors";
const SECOND: &str = "model-00002-of-00002.safetensors";

/// Each tensor holds `value`, and so does the metadata.
fn write_shard(path: &Path, names: &[&str], value: i32) {
    let tensor = |name: &&str| HostTensor::from_slice(*name, &[], &[value]).unwrap();
    let tensors = Vec::from_iter(names.iter().map(tensor));
    let metadata = ["shared", names[0]].map(|key| (key, value.to_string()));
    write_safetensors_with_metadata(path, &tensors, metadata).unwrap();
}

fn index(map: &[(&str, &str)]) -> String {
    let pairs = map
        .iter()
        .map(|(name, shard)| format!("{name:?}: {shard:?}"));
    let pairs = Vec::from_iter(pairs).join(",\n");
    format!("{{\"metadata\": {{\"total_size\": 12}},\n\"weight_map\": {{{pairs}}}}}")
}

fn whole_index() -> String {
    index(&[("a", FIRST), ("b", FIRST), ("c", SECOND)])
}

/// A folder with `a` and `b` in one shard, and `c` in another.
fn model(index: impl AsRef<[u8]>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_shard(&folder.path().join(FIRST), &["a", "b"], 1);
    write_shard(&folder.path().join(SECOND), &["c"], 2);
    fs::write(folder.path().join(INDEX), index).unwrap();
    folder
}

/// As in `a1 b1 c2`.
fn contents(path: impl AsRef<Path>) -> Result<String> {
    let checkpoint = read_safetensors(&path)?;
    let item = |name| {
        Ok(format!(
            "{name}{}",
            checkpoint.read(name)?.to_vec::<i32>()?[0]
        ))
    };
    Ok(checkpoint
        .names()
        .map(item)
        .collect::<Result<Vec<_>>>()?
        .join(" "))
}

#[track_caller]
fn assert_refused(result: Result<Checkpoint>, expected: FileProblem, words: &str) {
    let message = format!("{result:?}");
    assert!(message.contains(words), "{message}");
    assert_eq!(problem(result), expected, "{message}");
}

#[test]
fn an_index_opens_however_it_was_saved() -> Result<()> {
    let usual = whole_index();
    let spellings = [
        format!("\u{feff}{usual}"),
        format!("\r\n{}\r\n", usual.replace('\n', "\r\n")),
        index(&[("a", FIRST), ("b", &format!("./{FIRST}")), ("c", SECOND)]),
        usual,
    ];
    for text in spellings {
        let folder = model(&text);
        assert_eq!(contents(folder.path().join(INDEX))?, "a1 b1 c2", "{text}");
        assert_eq!(contents(&folder)?, "a1 b1 c2", "{text}");
    }
    let folder = model(whole_index());
    let checkpoint = read_safetensors(&folder)?;
    assert_eq!(
        format!("{:?}", checkpoint.metadata()),
        r#"{"a": "1", "c": "2", "shared": "1"}"#
    );
    Ok(())
}

#[test]
fn a_bad_shard_is_named() -> io::Result<()> {
    let folder = model(whole_index());
    let second = folder.path().join(SECOND);
    let bytes = fs::read(&second)?;
    fs::write(&second, &bytes[..bytes.len() - 1])?;
    assert_refused(read_safetensors(&folder), FileProblem::Truncated, SECOND);
    fs::write(&second, LFS_POINTER)?;
    assert_refused(read_safetensors(&folder), FileProblem::LfsPointer, SECOND);
    fs::remove_file(&second)?;
    let missing = format!("{SECOND}`: this shard of `{INDEX}` is missing");
    assert_refused(
        read_safetensors(&folder),
        FileProblem::Io(ErrorKind::NotFound),
        &missing,
    );
    Ok(())
}

#[test]
fn the_index_chooses_between_shards_and_hides_nothing() -> Result<()> {
    assert_eq!(
        contents(model(index(&[("a", FIRST), ("c", SECOND)])))?,
        "a1 b1 c2"
    );
    for (home, expected) in [(FIRST, "a1 b1 c2"), (SECOND, "a1 b2 c2")] {
        let folder = model(index(&[("a", FIRST), ("b", home), ("c", SECOND)]));
        write_shard(&folder.path().join(SECOND), &["b", "c"], 2);
        assert_eq!(contents(&folder)?, expected);
    }
    let folder = model(index(&[("a", FIRST), ("c", SECOND)]));
    write_shard(&folder.path().join(SECOND), &["b", "c"], 2);
    assert_refused(
        read_safetensors(&folder),
        FileProblem::BadIndex,
        "leaves out `b`, which is in both",
    );
    Ok(())
}

#[test]
fn a_bad_index_says_what_is_wrong() {
    use FileProblem::*;
    let outside = "not a path inside its folder";
    let cases = [
        (
            index(&[("a", FIRST), ("d", SECOND)]),
            BadIndex,
            "no shard has it",
        ),
        (
            index(&[("a", SECOND), ("b", FIRST)]),
            BadIndex,
            "it is in `model-00001",
        ),
        (index(&[("a", "../other.safetensors")]), BadIndex, outside),
        (
            index(&[("a", "x/../../other.safetensors")]),
            BadIndex,
            outside,
        ),
        (index(&[("a", "/other.safetensors")]), BadIndex, outside),
        (index(&[("a", "")]), BadIndex, outside),
        (r#"{"weight_map": {"a": 1}}"#.into(), BadIndex, outside),
        (
            index(&[("a", INDEX)]),
            WrongFormat,
            "not a safetensors file",
        ),
        (
            r#"{"model_type": "bert"}"#.into(),
            WrongFormat,
            "no `weight_map`",
        ),
        (whole_index().replace(',', ";"), BadIndex, "line 1 column"),
        (whole_index()[..50].into(), Truncated, "truncated"),
    ];
    for (text, expected, words) in cases {
        assert_refused(read_safetensors(model(text)), expected, words);
    }
    let wide = format!("\u{feff}{}", whole_index());
    let wide = Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes));
    assert_refused(read_safetensors(model(wide)), WrongFormat, "UTF-16");
}

#[test]
fn a_folder_opens_only_where_its_checkpoint_is_plain() -> Result<()> {
    let folder = model(whole_index());
    let path = |name: &str| folder.path().join(name);
    let unclear = FileProblem::Io(ErrorKind::InvalidInput);
    fs::rename(path(INDEX), path("unet.safetensors.index.json")).unwrap();
    assert_eq!(contents(&folder)?, "a1 b1 c2");
    fs::remove_file(path("unet.safetensors.index.json")).unwrap();
    fs::remove_file(path(SECOND)).unwrap();
    assert_refused(read_safetensors(&folder), unclear, "shards with no index");
    fs::rename(path(FIRST), path("unet.safetensors")).unwrap();
    fs::write(path("._unet.safetensors"), "attributes").unwrap();
    assert_eq!(contents(&folder)?, "a1 b1");
    write_shard(&path("vae.safetensors"), &["v"], 3);
    assert_refused(read_safetensors(&folder), unclear, "several checkpoints");
    write_shard(&path("model.safetensors"), &["m"], 4);
    assert_eq!(contents(&folder)?, "m4");
    Ok(())
}

/// Hugging Face's cache names files by their hashes, and links to them from another folder.
#[test]
#[cfg(unix)]
fn a_folder_of_links_opens() -> Result<()> {
    let cache = model(whole_index());
    let snapshot = cache.path().join("snapshot");
    fs::create_dir(&snapshot).unwrap();
    for (hash, name) in [INDEX, FIRST, SECOND].into_iter().enumerate() {
        fs::rename(cache.path().join(name), cache.path().join(hash.to_string())).unwrap();
        std::os::unix::fs::symlink(format!("../{hash}"), snapshot.join(name)).unwrap();
    }
    assert_eq!(contents(snapshot.join(INDEX))?, "a1 b1 c2");
    assert_eq!(contents(snapshot)?, "a1 b1 c2");
    Ok(())
}
