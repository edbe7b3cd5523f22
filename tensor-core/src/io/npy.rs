//! NumPy's `.npy` format: a magic string, a Python dictionary, then one array's data.

use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order};

use super::file::{Input, NPY_MAGIC, file_error, write_atomically};
use super::host_tensor::{byte_count, gather};
use super::{DataType, FileProblem, HostTensor};
use crate::error::Result;

/// With its padding. NumPy itself reads no more than 10,000 bytes unless it is told to.
const LARGEST_HEADER: u64 = 1 << 20;
/// Without its padding: ample for NumPy's 64 axes.
const LARGEST_DICTIONARY: usize = 2048;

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
    let header = parse(&input, &dictionary)?;
    let (data_type, is_big_endian) = element(&input, &header.dtype())?;
    let too_large = || input.error(FileProblem::BadHeader, format!("its shape {:?} is too large", header.shape()));
    let [shape, strides] = [header.shape(), header.strides()]
        .map(|figures| figures.iter().map(|&figure| usize::try_from(figure).ok()).collect::<Option<Vec<_>>>());
    let (shape, strides) = shape.zip(strides).ok_or_else(too_large)?;
    let length = byte_count(data_type, &shape).ok_or_else(too_large)? as u64;
    input.require_data(data_start, length)?;
    let mut bytes = input.read(data_start, length, "the data")?;
    if is_big_endian {
        bytes.chunks_exact_mut(data_type.size()).for_each(<[u8]>::reverse);
    }
    if header.order() == Order::Fortran {
        bytes = gather(&bytes, data_type.size(), &shape, &strides)?;
    }
    HostTensor::from_bytes(path.as_ref().file_stem().unwrap_or_default().to_string_lossy(), data_type, &shape, bytes)
}

/// The header's text, and where the data starts.
fn read_dictionary(input: &Input) -> Result<(String, u64)> {
    if input.start.is_empty() || input.start.iter().zip(NPY_MAGIC).any(|(found, expected)| found != expected) {
        return Err(input.wrong_format("a .npy file"));
    }
    input.require(0, 12, "the start of the header")?;
    let (start, length) = match input.start[NPY_MAGIC.len()..12] {
        [1, 0, low, high, ..] => (10, u16::from_le_bytes([low, high]).into()),
        [2 | 3, 0, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d]).into()),
        ref other => {
            let cause = format!("it has version {}.{} of the format, and only 1.0 to 3.0 exist", other[0], other[1]);
            return Err(input.error(FileProblem::BadHeader, cause));
        }
    };
    input.require(start, length, "the header")?;
    if length > LARGEST_HEADER {
        return Err(input.error(FileProblem::BadHeader, format!("its header claims {length} bytes, far too many")));
    }
    Ok((String::from_utf8_lossy(input.read(start, length, "the header")?.trim_ascii()).into_owned(), start + length))
}

/// Hands npyz only what it parses quickly and without overflow.
fn parse(input: &Input, dictionary: &str) -> Result<NpyHeader> {
    let malformed = |cause: &str| input.error(FileProblem::BadHeader, format!("its header is malformed: {cause}"));
    if dictionary.replace(' ', "").contains("'descr':[") {
        return Err(if dictionary.contains("|O") {
            input.error(FileProblem::ObjectArray, "its records hold pickled Python objects")
        } else {
            input.error(FileProblem::UnsupportedType, "it holds records, not numbers")
        });
    }
    // The dictionary, the shape, and a unit as in `<M8[ns]`.
    if dictionary.len() > LARGEST_DICTIONARY || dictionary.matches(['(', '[', '{']).count() > 3 {
        return Err(malformed("it has more than a type, an order and a shape"));
    }
    let mut numbers = dictionary.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let product = numbers.try_fold(1u64, |product, word| match word.trim_end_matches('L') {
        word if word.starts_with(|c: char| c.is_ascii_digit()) => product.checked_mul(word.parse::<u64>().ok()?.max(1)),
        _ => Some(product),
    });
    if product.is_none() || dictionary.contains('+') {
        return Err(malformed("its shape is too large, or is not plain numbers"));
    }
    // Python 2 wrote long integers as `3L`.
    let dictionary = dictionary.replace("L,", ",").replace("L)", ")");
    let header = [NPY_MAGIC, &[3, 0], &(dictionary.len() as u32).to_le_bytes(), dictionary.as_bytes()].concat();
    NpyHeader::from_reader(&header[..]).map_err(|error| match error.to_string() {
        cause if cause.starts_with("could not parse") => malformed("it is not a Python dictionary"),
        cause => malformed(&cause),
    })
}

/// The element type, and whether it is big-endian.
fn element(input: &Input, dtype: &DType) -> Result<(DataType, bool)> {
    if dtype.uses_pickled_array() {
        return Err(input.error(FileProblem::ObjectArray, "it is an object array, of pickled Python values"));
    }
    if let DType::Plain(ty) = dtype {
        let found = (ty.type_char().to_str(), ty.size_field());
        if let Some((data_type, _)) = TYPES.into_iter().find(|(ours, code)| (*code, ours.size() as u64) == found) {
            return Ok((data_type, ty.endianness() == Endianness::Big));
        }
    }
    Err(input.error(FileProblem::UnsupportedType, format!("it holds {}, which is not supported", dtype.descr())))
}

/// Writes a `.npy` file. If that fails, a file already at `path` stays as it was.
///
/// NumPy has no `bf16`, so convert that first. See [`read_npy`] for an example.
pub fn write_npy(path: impl AsRef<Path>, tensor: &HostTensor) -> Result<()> {
    const LARGEST_RANK: usize = 64;
    const ALIGNMENT: usize = 64;
    let (path, size) = (path.as_ref(), tensor.data_type().size());
    let Some((_, code)) = TYPES.into_iter().find(|(ours, _)| *ours == tensor.data_type()) else {
        return Err(file_error(path, FileProblem::UnsupportedType, format!("NumPy has no {}", tensor.data_type())));
    };
    if tensor.shape().len() > LARGEST_RANK {
        let (subject, needed) = (format!("`{}`", tensor.name()), tensor.shape().len() as u64);
        return Err(crate::Error::OverLimit { subject, limit: "axes", needed, allowed: LARGEST_RANK as u64 });
    }
    let shape: String = tensor.shape().iter().map(|extent| format!("{extent}, ")).collect();
    let order = if size == 1 { '|' } else { '<' };
    let dictionary = format!("{{'descr': '{order}{code}{size}', 'fortran_order': False, 'shape': ({shape})}}");
    let preamble = NPY_MAGIC.len() + 4;
    let length = (preamble + dictionary.len() + 1).next_multiple_of(ALIGNMENT) - preamble;
    let padded = format!("{dictionary:<width$}\n", width = length - 1);
    write_atomically(path, [NPY_MAGIC, &[1, 0], &(length as u16).to_le_bytes(), padded.as_bytes(), tensor.bytes()])
}
