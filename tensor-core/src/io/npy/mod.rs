//! NumPy's `.npy` format: a magic string, a Python dictionary, then one array's data.

mod archive;
mod array;
mod header;

use std::path::Path;

pub use self::archive::read_npz;
use self::array::Array;
use self::header::LARGEST_RANK;
use super::input::{Input, NPY_MAGIC};
use super::output::write_atomically;
use super::refusal::file_error;
use super::{DataType, FileProblem, HostTensor};
use crate::error::Result;

/// NumPy's code for each type, which a size follows.
const TYPES: [(DataType, &str); 12] = {
    use DataType::*;
    [
        (F64, "f"),
        (F32, "f"),
        (F16, "f"),
        (I64, "i"),
        (I32, "i"),
        (I16, "i"),
        (I8, "i"),
        (U64, "u"),
        (U32, "u"),
        (U16, "u"),
        (U8, "u"),
        (Bool, "b"),
    ]
};

/// Reads a `.npy` file of any version, byte order and axis order. The tensor is named after the
/// file's stem. Of several arrays that were saved to one file, it is the first.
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
    let path = path.as_ref();
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    Array::open(Input::open(path)?)?.read(&name)
}

impl HostTensor {
    /// As [`read_npy`], for the bytes of a file.
    ///
    /// ```
    /// let header = b"{'descr': '|u1', 'fortran_order': False, 'shape': (2,)}\n";
    /// let file = [&b"\x93NUMPY\x01\x00"[..], &[header.len() as u8, 0], header, &[7, 9]].concat();
    /// let ids = tensor_core::io::HostTensor::from_npy_bytes("ids", file)?;
    /// assert_eq!(ids.to_vec::<u8>()?, [7, 9]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn from_npy_bytes(
        name: impl Into<String>,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Self> {
        Array::open(Input::of_bytes(bytes)?)?.read(&name.into())
    }
}

/// Writes a `.npy` file. If that fails, a file already at `path` stays as it was.
///
/// NumPy has no `bf16`, so convert that first. See [`read_npy`] for an example.
pub fn write_npy(path: impl AsRef<Path>, tensor: &HostTensor) -> Result<()> {
    const ALIGNMENT: usize = 64;
    let path = path.as_ref();
    let size = tensor.data_type().size();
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
        return Err(crate::Error::OverLimit {
            subject: format!("`{}`", tensor.name()),
            limit: "axes",
            needed: tensor.shape().len() as u64,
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
