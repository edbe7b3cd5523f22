//! The table of a file's tensors, checked against its length.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::reader::Reader;
use crate::error::Result;
use crate::io::checkpoint::{Access, Entry};
use crate::io::data::{Data, Stored};
use crate::io::host_tensor::byte_count;
use crate::io::input::Input;
use crate::io::{DataType, FileProblem};
use crate::quantized::Kind;

/// Writers stop at 4.
const LARGEST_RANK: u32 = 8;

/// What a type's code stands for, or the name of one that is not supported.
fn stored(code: u32) -> Result<Stored, String> {
    let name = match code {
        0 => return Ok(Stored::Elements(DataType::F32)),
        1 => return Ok(Stored::Elements(DataType::F16)),
        2 => return Ok(Stored::Blocks(Kind::Q4_0)),
        8 => return Ok(Stored::Blocks(Kind::Q8_0)),
        12 => return Ok(Stored::Blocks(Kind::Q4_K)),
        14 => return Ok(Stored::Blocks(Kind::Q6_K)),
        24 => return Ok(Stored::Elements(DataType::I8)),
        25 => return Ok(Stored::Elements(DataType::I16)),
        26 => return Ok(Stored::Elements(DataType::I32)),
        27 => return Ok(Stored::Elements(DataType::I64)),
        28 => return Ok(Stored::Elements(DataType::F64)),
        30 => return Ok(Stored::Elements(DataType::BF16)),
        3 => "Q4_1",
        6 => "Q5_0",
        7 => "Q5_1",
        9 => "Q8_1",
        10 => "Q2_K",
        11 => "Q3_K",
        13 => "Q5_K",
        15 => "Q8_K",
        16 => "IQ2_XXS",
        17 => "IQ2_XS",
        18 => "IQ3_XXS",
        19 => "IQ1_S",
        20 => "IQ4_NL",
        21 => "IQ3_S",
        22 => "IQ2_S",
        23 => "IQ4_XS",
        29 => "IQ1_M",
        34 => "TQ1_0",
        35 => "TQ2_0",
        39 => "MXFP4",
        40 => "NVFP4",
        41 => "Q1_0",
        _ => return Err(format!("GGUF type {code}")),
    };
    Err(name.to_owned())
}

/// One row of the table.
pub(super) struct Record {
    name: String,
    stored: Result<Stored, String>,
    shape: Vec<usize>,
    /// From the start of the data.
    offset: u64,
    /// It is 0 for a type that is not supported.
    length: u64,
}

impl Record {
    /// An empty name, a rank of 0, a type and an offset.
    pub const SMALLEST: u64 = 24;

    pub fn read(reader: &mut Reader<'_>, alignment: u64) -> Result<Self> {
        let name = reader.text()?;
        let rank = reader.u32()?;
        if rank > LARGEST_RANK {
            return Err(reader.bad(format!("`{name:.80}` claims {rank} axes")));
        }
        let mut shape = Vec::new();
        for _ in 0..rank {
            shape.insert(0, reader.u64()?.try_into().unwrap_or(usize::MAX));
        }
        let stored = stored(reader.u32()?);
        let offset = reader.u64()?;

        // If the weights would fit as the widest type, no later product overflows.
        if byte_count(DataType::F64, &shape).is_none() {
            return Err(reader.bad(format!("the shape {shape:?} of `{name:.80}` is too large")));
        }
        let count: usize = shape.iter().product();
        let width = shape.last().copied().unwrap_or(1);
        let length = match stored {
            Ok(Stored::Elements(data_type)) => count * data_type.size(),
            Ok(Stored::Blocks(kind)) if width.is_multiple_of(kind.block()) => kind.row_bytes(count),
            Ok(Stored::Blocks(kind)) => {
                return Err(reader.bad(format!(
                    "a row of `{name:.80}` has {width} weights, but a block of {} has {}",
                    kind.name(),
                    kind.block()
                )));
            }
            Err(_) => 0,
        };
        if !offset.is_multiple_of(alignment) {
            return Err(reader.bad(format!(
                "`{name:.80}` starts at byte {offset} of the data, which is aligned to {alignment}"
            )));
        }
        Ok(Self {
            name,
            stored,
            shape,
            offset,
            length: length as u64,
        })
    }

    fn data(&self, input: &Input, start: u64, access: Access) -> Result<Data> {
        let stored = self.stored.clone().map_err(|found| {
            let cause = format!("`{}` holds {found}, which is not supported", self.name);
            let error = input.error(FileProblem::UnsupportedType, cause);
            error.with_fix("use a file whose tensors are floats, Q8_0, Q4_0, Q4_K or Q6_K")
        })?;
        Ok(Data {
            name: self.name.clone(),
            stored,
            shape: self.shape.clone(),
            bytes: input.data(start, self.length, access)?,
        })
    }
}

/// Fails unless each tensor has a name and a part of the file to itself.
pub(super) fn entries(
    input: &Arc<Input>,
    mut records: Vec<Record>,
    data_start: u64,
) -> Result<BTreeMap<String, Entry>> {
    records.sort_by_key(|record| (record.offset, record.length));
    let mut entries = BTreeMap::new();
    let mut end = 0;
    for record in records {
        let name = record.name.clone();
        let start = data_start.saturating_add(record.offset);
        input.require(start, record.length, &format!("`{name:.80}`"))?;
        if start < end && record.length > 0 {
            let cause = format!("`{name:.80}` overlaps the tensor before it");
            return Err(input.error(FileProblem::BadHeader, cause));
        }
        if entries.contains_key(&name) {
            let cause = format!("it has two tensors named `{name:.80}`");
            return Err(input.error(FileProblem::BadHeader, cause));
        }
        end = end.max(start + record.length);
        let input = Arc::clone(input);
        let entry = Entry {
            stored: record.stored.clone(),
            shape: record.shape.clone(),
            read: Box::new(move |access| record.data(&input, start, access)),
        };
        entries.insert(name, entry);
    }
    Ok(entries)
}
