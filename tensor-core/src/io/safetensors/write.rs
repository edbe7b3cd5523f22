//! Writes one safetensors file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use ::safetensors::tensor::TensorInfo;

use super::{LARGEST_HEADER, dtype};
use crate::error::{Error, Result};
use crate::io::output::write_atomically;
use crate::io::refusal::file_error;
use crate::io::{FileProblem, HostTensor};

/// The one name that no tensor may have.
const METADATA: &str = "__metadata__";

/// Writes a safetensors file. If that fails, a file already at `path` stays as it was.
///
/// See [`read_safetensors`](crate::io::read_safetensors) for an example.
pub fn write_safetensors<'a>(
    path: impl AsRef<Path>,
    tensors: impl IntoIterator<Item = &'a HostTensor>,
) -> Result<()> {
    write(path.as_ref(), Vec::from_iter(tensors), &BTreeMap::new())
}

/// As [`write_safetensors`], with keys and values for the file's `__metadata__`. Of two values for
/// one key, the later is kept.
///
/// ```
/// use tensor_core::io::{HostTensor, read_safetensors, write_safetensors_with_metadata};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("model.safetensors");
/// let bias = HostTensor::from_slice("bias", &[2], &[1.0f32, 2.0])?;
/// write_safetensors_with_metadata(&path, [&bias], [("format", "pt")])?;
/// assert_eq!(read_safetensors(&path)?.metadata()["format"], "pt");
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn write_safetensors_with_metadata<'a>(
    path: impl AsRef<Path>,
    tensors: impl IntoIterator<Item = &'a HostTensor>,
    metadata: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
) -> Result<()> {
    let metadata = metadata
        .into_iter()
        .map(|(key, value)| (key.into(), value.into()));
    write(path.as_ref(), Vec::from_iter(tensors), &metadata.collect())
}

fn write(
    path: &Path,
    mut tensors: Vec<&HostTensor>,
    metadata: &BTreeMap<String, String>,
) -> Result<()> {
    let mut names = BTreeSet::from([METADATA]);
    if let Some(tensor) = tensors.iter().find(|tensor| !names.insert(tensor.name())) {
        return Err(Error::DuplicateName {
            owner: path.display().to_string(),
            name: tensor.name().to_owned(),
        });
    }
    // With the widest first, every tensor is aligned for readers that map the file.
    tensors.sort_by_key(|tensor| std::cmp::Reverse(tensor.data_type().size()));
    let refused = |cause: String| {
        file_error(
            path,
            FileProblem::BadHeader,
            format!("can't make its header: {cause}"),
        )
        .with_fix("write less metadata, or fewer tensors to one file")
    };
    let mut header = header(&tensors, metadata)
        .map_err(|error| refused(error.to_string()))?
        .into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    let length = header.len() as u64;
    if length > LARGEST_HEADER {
        let cause = format!("it takes {length} bytes, and the format allows {LARGEST_HEADER}");
        return Err(refused(cause));
    }
    let data = tensors.iter().map(|tensor| tensor.as_bytes());
    write_atomically(
        path,
        [&length.to_le_bytes()[..], &header].into_iter().chain(data),
    )
}

/// The `safetensors` crate's own header keeps the metadata in a hash map, so that equal contents
/// would not give equal files.
fn header(
    tensors: &[&HostTensor],
    metadata: &BTreeMap<String, String>,
) -> serde_json::Result<String> {
    use serde_json::to_string;
    let mut members = Vec::new();
    if !metadata.is_empty() {
        members.push(format!("{}:{}", to_string(METADATA)?, to_string(metadata)?));
    }
    let mut start = 0;
    for tensor in tensors {
        let end = start + tensor.as_bytes().len();
        let info = TensorInfo {
            dtype: dtype(tensor.data_type()),
            shape: tensor.shape().to_vec(),
            data_offsets: (start, end),
        };
        members.push(format!(
            "{}:{}",
            to_string(tensor.name())?,
            to_string(&info)?
        ));
        start = end;
    }
    Ok(format!("{{{}}}", members.join(",")))
}
