//! Reads one array, which is a `.npy` file or a member of a `.npz` file.

use super::TYPES;
use super::header::Header;
use crate::error::Result;
use crate::io::host_tensor::{byte_count, gather};
use crate::io::input::{Input, NPY_MAGIC};
use crate::io::{DataType, FileProblem, HostTensor};

/// With its padding. NumPy itself reads no more than 10,000 bytes unless it is told to.
const LARGEST_HEADER: u64 = 1 << 20;

/// An array whose header has been read, and checked against its size.
pub(super) struct Array {
    input: Input,
    pub header: Header,
    data_start: u64,
}

impl Array {
    /// An unsupported element type is no error until the array is read.
    pub fn open(input: Input) -> Result<Self> {
        let (dictionary, data_start) = read_dictionary(&input)?;
        let header = Header::parse(&dictionary)
            .map_err(|cause| input.error(FileProblem::BadHeader, cause))?;
        let array = Self {
            input,
            header,
            data_start,
        };
        if let Ok(data_type) = array.data_type() {
            array.check_length(array.data_length(data_type)?)?;
        }
        Ok(array)
    }

    pub fn data_type(&self) -> Result<DataType> {
        use FileProblem::{ObjectArray, UnsupportedType};
        let descr = self.header.descr.as_str();
        let name = descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr);
        let found = TYPES
            .into_iter()
            .find(|(ours, code)| name == format!("{code}{}", ours.size()));
        let refuse = |problem, cause: &str| Err(self.input.error(problem, cause));
        match (found, name.chars().next()) {
            (Some((data_type, _)), _) => Ok(data_type),
            (_, Some('O')) => refuse(
                ObjectArray,
                "it is an object array, of pickled Python values",
            ),
            (_, Some('[')) if name.contains("|O") => {
                refuse(ObjectArray, "its records hold pickled Python objects")
            }
            (_, Some('[')) => refuse(UnsupportedType, "it holds records, not numbers"),
            _ => refuse(
                UnsupportedType,
                &format!("it holds '{descr}', which is not supported"),
            ),
        }
    }

    pub fn read(&self, name: &str) -> Result<HostTensor> {
        let data_type = self.data_type()?;
        let shape = &self.header.shape;
        let length = self.data_length(data_type)?;
        let mut bytes = self.input.read(self.data_start, length, "the data")?;
        if self.is_big_endian() {
            bytes
                .chunks_exact_mut(data_type.size())
                .for_each(<[u8]>::reverse);
        }
        if self.header.is_fortran_order {
            let strides =
                Vec::from_iter((0..shape.len()).map(|axis| shape[..axis].iter().product()));
            bytes = gather(&bytes, data_type.size(), shape, &strides)?;
        }
        HostTensor::from_bytes(name, data_type, shape, bytes)
    }

    /// Without `<` or `>`, NumPy takes the order of the machine that reads.
    fn is_big_endian(&self) -> bool {
        let descr = &self.header.descr;
        descr.starts_with('>') || cfg!(target_endian = "big") && !descr.starts_with('<')
    }

    fn data_length(&self, data_type: DataType) -> Result<u64> {
        let shape = &self.header.shape;
        let length = byte_count(data_type, shape).ok_or_else(|| {
            let cause = format!("its shape {shape:?} is too large");
            self.input.error(FileProblem::BadHeader, cause)
        })?;
        Ok(length as u64)
    }

    /// Only another array may follow the data. Any other bytes suggest that the shape is wrong.
    fn check_length(&self, length: u64) -> Result<()> {
        self.input.require(self.data_start, length, "the data")?;
        let end = self.data_start + length;
        let magic = NPY_MAGIC.len() as u64;
        if self.input.length - end >= magic && self.input.read(end, magic, "the rest")? == NPY_MAGIC
        {
            return Ok(());
        }
        self.input.require_data(self.data_start, length)
    }
}

/// The header's text, and where the data starts.
fn read_dictionary(input: &Input) -> Result<(String, u64)> {
    let mut start = input.start.iter().zip(NPY_MAGIC);
    if input.start.is_empty() || start.any(|(found, expected)| found != expected) {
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
        let cause = format!("its header claims {length} bytes, far too many");
        return Err(input.error(FileProblem::BadHeader, cause));
    }
    let text = input.read(start, length, "the header")?;
    Ok((
        String::from_utf8_lossy(text.trim_ascii()).into_owned(),
        start + length,
    ))
}
