//! The safetensors format: a length, a JSON header, then the data.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use ::safetensors::tensor::{Dtype, Metadata, TensorInfo};

use super::checkpoint::Entry;
use super::file::{Input, file_error, write_atomically};
use super::{Checkpoint, DataType, FileProblem, HostTensor};
use crate::error::{Error, Result};

const LENGTH_BYTES: u64 = 8;
/// The format's own limit.
const LARGEST_HEADER: u64 = 100_000_000;

macro_rules! types {
    ($($ours:ident $theirs:ident),*) => {
        fn data_type(dtype: Dtype) -> Result<DataType, String> {
            match dtype {
                $(Dtype::$theirs => Ok(DataType::$ours),)*
                other => Err(other.to_string()),
            }
        }

        fn dtype(data_type: DataType) -> Dtype {
            match data_type {
                $(DataType::$ours => Dtype::$theirs,)*
            }
        }
    };
}
types!(F64 F64, F32 F32, F16 F16, BF16 BF16, I64 I64, I32 I32, I16 I16, I8 I8, U64 U64, U32 U32, U16 U16, U8 U8, Bool BOOL);

/// Opens a safetensors file, and checks its header against its size. The data stays in the file
/// until it is asked for.
///
/// ```
/// use tensor_core::io::{HostTensor, read_safetensors, write_safetensors};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("model.safetensors");
/// write_safetensors(&path, &[HostTensor::from_slice("bias", &[2], &[1.0f32, 2.0])?])?;
/// assert_eq!(read_safetensors(&path)?.read("bias")?.to_vec::<f32>()?, [1.0, 2.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn read_safetensors(path: impl AsRef<Path>) -> Result<Checkpoint> {
    let input = Arc::new(Input::open(path.as_ref())?);
    let (metadata, data_start) = read_header(&input)?;
    let entries = metadata.tensors().into_iter().map(|(name, info)| {
        let (data_type, shape) = (data_type(info.dtype), info.shape.clone());
        let (input, info, key) = (Arc::clone(&input), info.clone(), name.clone());
        let read = Box::new(move || read_tensor(&input, data_start, &name, &info));
        (
            key,
            Entry {
                data_type,
                shape,
                read,
            },
        )
    });
    Ok(Checkpoint {
        origin: path.as_ref().display().to_string(),
        entries: entries.collect(),
    })
}

/// The header, and where the data starts.
fn read_header(input: &Input) -> Result<(Metadata, u64)> {
    let length = match input.start.split_first_chunk() {
        Some((length, [] | [b'{' | b' ' | b'\t' | b'\n' | b'\r', ..])) if !is_text(length) => {
            u64::from_le_bytes(*length)
        }
        None if !input.start.is_empty() => {
            return Err(input.error(
                FileProblem::Truncated,
                format!("it is truncated to {} bytes", input.length),
            ));
        }
        _ => return Err(input.wrong_format("a safetensors file")),
    };
    input.require(LENGTH_BYTES, length, "the header")?;
    if length > LARGEST_HEADER {
        let cause =
            format!("its header claims {length} bytes, and the format allows {LARGEST_HEADER}");
        return Err(input.error(FileProblem::BadHeader, cause));
    }
    let metadata: Metadata =
        serde_json::from_slice(&input.read(LENGTH_BYTES, length, "the header")?).map_err(
            |error| {
                input.error(
                    FileProblem::BadHeader,
                    format!("its header is malformed: {error}"),
                )
            },
        )?;
    input.require_data(LENGTH_BYTES + length, metadata.data_len() as u64)?;
    Ok((metadata, LENGTH_BYTES + length))
}

fn is_text(bytes: &[u8]) -> bool {
    bytes
        .iter()
        .all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}

fn read_tensor(
    input: &Input,
    data_start: u64,
    name: &str,
    info: &TensorInfo,
) -> Result<HostTensor> {
    let data_type = data_type(info.dtype).map_err(|found| {
        input.error(
            FileProblem::UnsupportedType,
            format!("`{name}` holds {found}, which is not supported"),
        )
    })?;
    let (start, end) = info.data_offsets;
    let bytes = input.read(data_start + start as u64, (end - start) as u64, "the data")?;
    HostTensor::from_bytes(name, data_type, &info.shape, bytes)
}

/// Writes a safetensors file. If that fails, a file already at `path` stays as it was.
///
/// See [`read_safetensors`] for an example.
pub fn write_safetensors<'a>(
    path: impl AsRef<Path>,
    tensors: impl IntoIterator<Item = &'a HostTensor>,
) -> Result<()> {
    let (path, mut tensors) = (path.as_ref(), Vec::from_iter(tensors));
    // The format keeps one name for itself.
    let mut names = BTreeSet::from(["__metadata__"]);
    if let Some(tensor) = tensors.iter().find(|tensor| !names.insert(tensor.name())) {
        return Err(Error::DuplicateName {
            owner: path.display().to_string(),
            name: tensor.name().to_owned(),
        });
    }
    // With the widest first, every tensor is aligned for readers that map the file.
    tensors.sort_by_key(|tensor| std::cmp::Reverse(tensor.data_type().size()));
    let mut end = 0;
    let infos = tensors.iter().map(|tensor| {
        let data_offsets = (end, end + tensor.as_bytes().len());
        end = data_offsets.1;
        let info = TensorInfo {
            dtype: dtype(tensor.data_type()),
            shape: tensor.shape().to_vec(),
            data_offsets,
        };
        (tensor.name().to_owned(), info)
    });
    let refused = |cause: String| {
        file_error(
            path,
            FileProblem::BadHeader,
            format!("can't make its header: {cause}"),
        )
    };
    let metadata =
        Metadata::new(None, infos.collect()).map_err(|error| refused(error.to_string()))?;
    let mut header = serde_json::to_vec(&metadata).map_err(|error| refused(error.to_string()))?;
    header.resize(header.len().next_multiple_of(8), b' ');
    if header.len() as u64 > LARGEST_HEADER {
        return Err(refused(format!(
            "it takes {} bytes, and the format allows {LARGEST_HEADER}",
            header.len()
        )));
    }
    let length = (header.len() as u64).to_le_bytes();
    write_atomically(
        path,
        [&length[..], &header]
            .into_iter()
            .chain(tensors.iter().map(|tensor| tensor.as_bytes())),
    )
}
