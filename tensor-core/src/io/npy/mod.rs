//! NumPy's `.npy` format: a magic string, a Python dictionary, then one array's data.

mod header;

use std::path::Path;

use self::header::{Header, LARGEST_RANK};
use super::file::{Input, NPY_MAGIC, file_error, write_atomically};
use super::host_tensor::{byte_count, gather};
use super::{DataType, FileProblem, HostTensor};
use crate::error::Result;

/// With its padding. NumPy itself reads no more than 10,000 bytes unless it is told to.
const LARGEST_HEADER: u64 = 1 << 20;

/// NumPy's code for each type, which a size follows.
const TYPES: [(DataType, &str); 12] = {
    use DataType::*;
    let (float, int, unsigned) = ("f", "i", "u");
    [
        (F64, float),
        (F32, float),
        (F16, float),
        (I64, int),
        (I32, int),
        (I16, int),
        (I8, int),
        (U64, unsigned),
        (U32, unsigned),
        (U16, unsigned),
        (U8, unsigned),
        (Bool, "b"),
    ]
};

/// Reads a `.npy` file of any version, byte order and axis order. The tensor is named after the
/// file's stem.
///
/// ```
/// use tensor_core::io::{HostTensor, read_npy, write_npy};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("bias.npy");
/// write_npy(&path, &HostTensor::from_slice("bias", &[2], &[1.0f32, 2.0])?)?;
/// assert_eq!(read_npy(&path)?.to_vec::<f32>()?, [1.0, 2.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn read_npy(path: impl AsRef<Path>) -> Result<HostTensor> {
    let input = Input::open(path.as_ref())?;
    let (dictionary, data_start) = read_dictionary(&input)?;
    let header =
        Header::parse(&dictionary).map_err(|(problem, cause)| input.error(problem, cause))?;
    let (data_type, is_big_endian) = element(&input, header.descr)?;
    let shape = header.shape;
    let too_large = || {
        input.error(
            FileProblem::BadHeader,
            format!("its shape {shape:?} is too large"),
        )
    };
    let length = byte_count(data_type, &shape).ok_or_else(too_large)? as u64;
    input.require_data(data_start, length)?;
    let mut bytes = input.read(data_start, length, "the data")?;
    if is_big_endian {
        bytes
            .chunks_exact_mut(data_type.size())
            .for_each(<[u8]>::reverse);
    }
    if header.is_fortran_order {
        let strides = Vec::from_iter((0..shape.len()).map(|axis| shape[..axis].iter().product()));
        bytes = gather(&bytes, data_type.size(), &shape, &strides)?;
    }
    HostTensor::from_bytes(
        path.as_ref()
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy(),
        data_type,
        &shape,
        bytes,
    )
}

/// The header's text, and where the data starts.
fn read_dictionary(input: &Input) -> Result<(String, u64)> {
    if input.start.is_empty()
        || input
            .start
            .iter()
            .zip(NPY_MAGIC)
            .any(|(found, expected)| found != expected)
    {
        return Err(input.wrong_format("a .npy file"));
    }
    input.require(0, 12, "the start of the header")?;
    let (start, length) = match input.start[NPY_MAGIC.len()..12] {
        [1, 0, low, high, ..] => (10, u16::from_le_bytes([low, high]).into()),
        [2 | 3, 0, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d]).into()),
        ref other => {
            let cause = format!(
                "it has version {}.{} of the format, and only 1.0 to 3.0 exist",
                other[0], other[1]
            );
            return Err(input.error(FileProblem::BadHeader, cause));
        }
    };
    input.require(start, length, "the header")?;
    if length > LARGEST_HEADER {
        return Err(input.error(
            FileProblem::BadHeader,
            format!("its header claims {length} bytes, far too many"),
        ));
    }
    Ok((
        String::from_utf8_lossy(input.read(start, length, "the header")?.trim_ascii()).into_owned(),
        start + length,
    ))
}

/// The element type, and whether it is big-endian.
fn element(input: &Input, descr: &str) -> Result<(DataType, bool)> {
    let name = descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr);
    if name.starts_with('O') {
        return Err(input.error(
            FileProblem::ObjectArray,
            "it is an object array, of pickled Python values",
        ));
    }
    let Some((data_type, _)) = TYPES
        .into_iter()
        .find(|(ours, code)| name == format!("{code}{}", ours.size()))
    else {
        return Err(input.error(
            FileProblem::UnsupportedType,
            format!("it holds '{descr}', which is not supported"),
        ));
    };
    // Without `<` or `>`, NumPy takes the order of the machine that reads.
    Ok((
        data_type,
        descr.starts_with('>') || cfg!(target_endian = "big") && !descr.starts_with('<'),
    ))
}

/// Writes a `.npy` file. If that fails, a file already at `path` stays as it was.
///
/// NumPy has no `bf16`, so convert that first. See [`read_npy`] for an example.
pub fn write_npy(path: impl AsRef<Path>, tensor: &HostTensor) -> Result<()> {
    const ALIGNMENT: usize = 64;
    let (path, size) = (path.as_ref(), tensor.data_type().size());
    let Some((_, code)) = TYPES
        .into_iter()
        .find(|(ours, _)| *ours == tensor.data_type())
    else {
        return Err(file_error(
            path,
            FileProblem::UnsupportedType,
            format!("NumPy has no {}", tensor.data_type()),
        ));
    };
    if tensor.shape().len() > LARGEST_RANK {
        let (subject, needed) = (format!("`{}`", tensor.name()), tensor.shape().len() as u64);
        return Err(crate::Error::OverLimit {
            subject,
            limit: "axes",
            needed,
            allowed: LARGEST_RANK as u64,
        });
    }
    let shape: String = tensor
        .shape()
        .iter()
        .map(|extent| format!("{extent}, "))
        .collect();
    let order = if size == 1 { '|' } else { '<' };
    let dictionary =
        format!("{{'descr': '{order}{code}{size}', 'fortran_order': False, 'shape': ({shape})}}");
    let preamble = NPY_MAGIC.len() + 4;
    let length = (preamble + dictionary.len() + 1).next_multiple_of(ALIGNMENT) - preamble;
    let padded = format!("{dictionary:<width$}\n", width = length - 1);
    write_atomically(
        path,
        [
            NPY_MAGIC,
            &[1, 0],
            &(length as u16).to_le_bytes(),
            padded.as_bytes(),
            tensor.as_bytes(),
        ],
    )
}
