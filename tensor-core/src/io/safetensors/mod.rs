//! The safetensors format: a length, a JSON header, then the data.

mod folder;
mod index;
mod read;
mod write;

use std::path::Path;

use ::safetensors::tensor::Dtype;

pub use self::write::{write_safetensors, write_safetensors_with_metadata};
use super::input::Input;
use super::{Checkpoint, DataType, FileProblem};
use crate::error::Result;

/// The format's own limit.
const LARGEST_HEADER: u64 = 100_000_000;

macro_rules! types {
    ($($ours:ident $theirs:ident,)*) => {
        /// The type that a tensor is read as, or the file's name for one that is not supported.
        fn data_type(dtype: Dtype) -> Result<DataType, String> {
            match dtype {
                $(Dtype::$theirs => Ok(DataType::$ours),)*
                // It is widened, since an element must have a byte of its own.
                Dtype::F4 => Ok(DataType::F8E4M3),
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

types! {
    F64 F64, F32 F32, F16 F16, BF16 BF16,
    F8E4M3 F8_E4M3, F8E5M2 F8_E5M2, F8E4M3Fnuz F8_E4M3FNUZ, F8E5M2Fnuz F8_E5M2FNUZ, F8E8M0 F8_E8M0,
    I64 I64, I32 I32, I16 I16, I8 I8, U64 U64, U32 U32, U16 U16, U8 U8, Bool BOOL,
}

/// Opens a safetensors file, the `model.safetensors.index.json` of a sharded checkpoint, or a
/// folder that holds either. It checks each header against its file's size. The data stays in the
/// files until it is asked for.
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
    let path = path.as_ref();
    let input = if path.is_dir() {
        Input::open(&folder::checkpoint_in(path)?)?
    } else {
        Input::open(path)?
    };
    if index::is_json(&input) {
        index::open(&input)
    } else {
        read::open(input)
    }
}

impl Checkpoint {
    /// As [`read_safetensors`], for the bytes of one file. It keeps them, and makes no copy.
    /// [`merge`](Self::merge) joins shards.
    ///
    /// ```
    /// use tensor_core::io::Checkpoint;
    ///
    /// let header = br#"{"ids":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}}"#;
    /// let file = [&(header.len() as u64).to_le_bytes()[..], header, &[7, 9]].concat();
    /// assert_eq!(Checkpoint::from_safetensors_bytes(file)?.read("ids")?.to_vec::<u8>()?, [7, 9]);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn from_safetensors_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        let input = Input::of_bytes(bytes)?;
        if index::is_json(&input) {
            let cause = "it is JSON, such as an index of shards, not a safetensors file";
            let error = input.error(FileProblem::WrongFormat, cause);
            return Err(error.with_fix("open the bytes of each shard, and `merge` them"));
        }
        read::open(input)
    }
}
