//! Reads one safetensors file.

use std::sync::Arc;

use ::safetensors::tensor::{Dtype, Metadata, TensorInfo};

use super::{LARGEST_HEADER, data_type};
use crate::error::{Result, reserve};
use crate::io::checkpoint::{Access, Entry};
use crate::io::data::{Bytes, Data, Stored};
use crate::io::host_tensor::byte_count;
use crate::io::input::Input;
use crate::io::small_float::SmallFloat;
use crate::io::{Checkpoint, FileProblem};

const LENGTH_BYTES: u64 = 8;

pub(super) fn open(input: Input) -> Result<Checkpoint> {
    let (header, data_start) = read_header(&input)?;
    let mut checkpoint = Checkpoint::empty(input.path.display().to_string());
    checkpoint.metadata = header.metadata().clone().into_iter().flatten().collect();
    let input = Arc::new(input);
    for (name, info) in header.tensors() {
        let input = Arc::clone(&input);
        let info = info.clone();
        let key = name.clone();
        let entry = Entry {
            stored: data_type(info.dtype).map(Stored::Elements),
            shape: info.shape.clone(),
            read: Box::new(move |access| read_tensor(&input, data_start, &name, &info, access)),
        };
        checkpoint.entries.insert(key, entry);
    }
    Ok(checkpoint)
}

/// The header, and where the data starts.
fn read_header(input: &Input) -> Result<(Metadata, u64)> {
    let length = match input.start.split_first_chunk() {
        Some((length, [] | [b'{' | b' ' | b'\t' | b'\n' | b'\r', ..])) if !is_text(length) => {
            u64::from_le_bytes(*length)
        }
        None if !input.start.is_empty() => {
            let cause = format!("it is truncated to {} bytes", input.length);
            return Err(input.error(FileProblem::Truncated, cause));
        }
        _ => return Err(input.wrong_format("a safetensors file")),
    };
    input.require(LENGTH_BYTES, length, "the header")?;
    if length > LARGEST_HEADER {
        let cause =
            format!("its header claims {length} bytes, and the format allows {LARGEST_HEADER}");
        return Err(input.error(FileProblem::BadHeader, cause));
    }
    let text = input.read(LENGTH_BYTES, length, "the header")?;
    let header: Metadata = serde_json::from_slice(&text).map_err(|error| {
        let cause = format!("its header is malformed: {error}");
        input
            .error(FileProblem::BadHeader, cause)
            .with_source(error)
    })?;
    input.require_data(LENGTH_BYTES + length, header.data_len() as u64)?;
    Ok((header, LENGTH_BYTES + length))
}

/// Whether it is ASCII, or UTF-16 that starts with a byte order mark.
fn is_text(bytes: &[u8; 8]) -> bool {
    let is_ascii = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    match bytes {
        [0xff, 0xfe, .., last, 0] | [0xfe, 0xff, .., 0, last] => is_ascii(last),
        _ => bytes.iter().all(is_ascii),
    }
}

fn read_tensor(
    input: &Input,
    data_start: u64,
    name: &str,
    info: &TensorInfo,
    access: Access,
) -> Result<Data> {
    let data_type = data_type(info.dtype).map_err(|found| {
        let cause = format!("`{name}` holds {found}, which is not supported");
        input.error(FileProblem::UnsupportedType, cause)
    })?;
    // The header's own check stops at an empty axis.
    if byte_count(data_type, &info.shape).is_none() {
        let cause = format!("the shape {:?} of `{name}` is too large", info.shape);
        return Err(input.error(FileProblem::BadHeader, cause));
    }
    let (start, end) = info.data_offsets;
    let mut bytes = input.data(data_start + start as u64, (end - start) as u64, access)?;
    if info.dtype == Dtype::F4 {
        bytes = Bytes::Owned(widen(&bytes)?);
    }
    Ok(Data {
        name: name.to_owned(),
        stored: Stored::Elements(data_type),
        shape: info.shape.clone(),
        bytes,
    })
}

/// Turns 4-bit floats, of which a byte's low half comes first, into 8-bit ones of the same values.
fn widen(packed: &[u8]) -> Result<Vec<u8>> {
    let codes: [u8; 16] = std::array::from_fn(|code| {
        let value = SmallFloat::E2M1.decode(code as u16);
        SmallFloat::E4M3.encode(value).expect("6 is the largest") as u8
    });
    let mut bytes = reserve(packed.len().saturating_mul(2))?;
    let halves = packed.iter().flat_map(|pair| [pair & 0xf, pair >> 4]);
    bytes.extend(halves.map(|code| codes[usize::from(code)]));
    Ok(bytes)
}
