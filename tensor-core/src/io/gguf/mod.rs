//! GGUF files: typed metadata, a table of tensors, and their data.

mod reader;
mod tensors;
mod value;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use reader::Reader;
use tensors::Record;
pub use value::GgufValue;

use super::input::Input;
use super::{Checkpoint, FileProblem};
use crate::error::Result;

const MAGIC: &[u8] = b"GGUF";
const ALIGNMENT_KEY: &str = "general.alignment";
const USUAL_ALIGNMENT: u64 = 32;
/// An empty key, a type and one byte.
const SMALLEST_PAIR: u64 = 13;

/// Opens a GGUF file of version 2 or 3, and reads its header.
///
/// Floats and integers load as those of any file, and blocks as a
/// [`Quantized`](crate::quantized::Quantized). A tensor of another type is an error only if it is
/// asked for. Shapes are row-major, which is the reverse of the file's order.
///
/// ```no_run
/// use tensor_core::io::{Loader, read_gguf};
/// use tensor_core::quantized::{Q4_K, Quantized};
/// use tensor_core::prelude::*;
///
/// dims!(Vocab, Hidden);
/// let file = read_gguf("model.gguf")?;
/// let layers = file.gguf_metadata().get("llama.block_count").and_then(|count| count.as_usize());
/// let table: Quantized<Q4_K, (Vocab, Hidden)> =
///     Loader::new(&Device::auto()?, &file).prefix("token_embd.weight").load()?;
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn read_gguf(path: impl AsRef<Path>) -> Result<Checkpoint> {
    open(Input::open(path.as_ref())?)
}

fn open(input: Input) -> Result<Checkpoint> {
    let input = Arc::new(input);
    let mut reader = Reader::new(&input);
    read_version(&input, &mut reader)?;
    let tensor_count = reader.count(Record::SMALLEST, "its table of tensors")?;
    let metadata = read_metadata(&mut reader)?;
    let alignment = match metadata.get(ALIGNMENT_KEY) {
        None => USUAL_ALIGNMENT,
        Some(value) => value
            .as_usize()
            .and_then(|alignment| u32::try_from(alignment).ok())
            .filter(|alignment| alignment.is_power_of_two())
            .ok_or_else(|| reader.bad(format!("its `{ALIGNMENT_KEY}` is not a power of two")))?
            .into(),
    };
    let records = (0..tensor_count).map(|_| Record::read(&mut reader, alignment));
    let records = records.collect::<Result<Vec<_>>>()?;

    let mut checkpoint = Checkpoint::empty(input.path.display().to_string());
    let data_start = reader.position().next_multiple_of(alignment);
    checkpoint.entries = tensors::entries(&input, records, data_start)?;
    let texts = metadata
        .iter()
        .filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned())));
    checkpoint.metadata = texts.collect();
    checkpoint.gguf_metadata = metadata;
    Ok(checkpoint)
}

impl Checkpoint {
    /// As [`read_gguf`], for the bytes of a file. It keeps them, and makes no copy.
    ///
    /// ```
    /// // Version 3, with no tensors and no metadata.
    /// let file = [&b"GGUF"[..], &3u32.to_le_bytes(), &[0; 16]].concat();
    /// assert_eq!(tensor_core::io::Checkpoint::from_gguf_bytes(file)?.names().count(), 0);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn from_gguf_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        open(Input::of_bytes(bytes)?)
    }

    /// The metadata of a GGUF file, such as a model's sizes and its tokens. Other files have none.
    pub fn gguf_metadata(&self) -> &BTreeMap<String, GgufValue> {
        &self.gguf_metadata
    }
}

fn read_version(input: &Input, reader: &mut Reader<'_>) -> Result<()> {
    let mut start = input.start.iter().zip(MAGIC);
    if input.start.is_empty() || start.any(|(found, expected)| found != expected) {
        return Err(input.wrong_format("a GGUF file"));
    }
    reader.u32()?;
    let cause = match reader.u32()? {
        2 | 3 => return Ok(()),
        version if (1..=3).contains(&version.swap_bytes()) => {
            "it is big-endian GGUF, and only little-endian is supported".to_owned()
        }
        version => format!("it has version {version} of GGUF, and only 2 and 3 are supported"),
    };
    let error = input.error(FileProblem::BadHeader, cause);
    Err(error.with_fix("convert it to little-endian GGUF of version 3"))
}

fn read_metadata(reader: &mut Reader<'_>) -> Result<BTreeMap<String, GgufValue>> {
    let mut metadata = BTreeMap::new();
    for _ in 0..reader.count(SMALLEST_PAIR, "its metadata")? {
        let key = reader.text()?;
        if metadata.contains_key(&key) {
            return Err(reader.bad(format!("its metadata has the key `{key:.80}` twice")));
        }
        let value = GgufValue::read(reader, &key)?;
        metadata.insert(key, value);
    }
    Ok(metadata)
}
