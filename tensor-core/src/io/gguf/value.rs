//! The values of a file's metadata.

use super::reader::Reader;
use crate::error::Result;
use crate::io::DataType;
use crate::io::number::Number;

const DEEPEST_LIST: usize = 8;

/// A value in the [metadata](crate::io::Checkpoint::gguf_metadata) of a GGUF file.
///
/// ```
/// use tensor_core::io::GgufValue;
///
/// assert_eq!(GgufValue::Integer(30).as_usize(), Some(30));
/// assert_eq!(GgufValue::Integer(30).as_str(), None);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum GgufValue {
    /// An integer of any width.
    Integer(i128),
    /// An `f32` or an `f64`.
    Float(f64),
    /// A bool.
    Bool(bool),
    /// A string. Bytes that are not UTF-8 become U+FFFD.
    Text(String),
    /// An array.
    List(Vec<GgufValue>),
}

#[derive(Clone, Copy)]
enum Type {
    Number(DataType),
    Text,
    List,
}

impl Type {
    fn read(reader: &mut Reader<'_>, key: &str) -> Result<Self> {
        Ok(Self::Number(match reader.u32()? {
            0 => DataType::U8,
            1 => DataType::I8,
            2 => DataType::U16,
            3 => DataType::I16,
            4 => DataType::U32,
            5 => DataType::I32,
            6 => DataType::F32,
            7 => DataType::Bool,
            8 => return Ok(Self::Text),
            9 => return Ok(Self::List),
            10 => DataType::U64,
            11 => DataType::I64,
            12 => DataType::F64,
            code => {
                let cause = format!("the value of `{key:.80}` has the unknown type {code}");
                return Err(reader.bad(cause));
            }
        }))
    }

    /// The fewest bytes that a value takes.
    fn smallest(self) -> u64 {
        match self {
            Self::Number(data_type) => data_type.size() as u64,
            Self::Text => 8,
            Self::List => 12,
        }
    }
}

impl GgufValue {
    /// The integer, if it is one that fits.
    pub fn as_usize(&self) -> Option<usize> {
        match *self {
            Self::Integer(value) => value.try_into().ok(),
            _ => None,
        }
    }

    /// The float, if it is one.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    /// The text, if it is that.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The items, if it is a list.
    pub fn as_list(&self) -> Option<&[Self]> {
        match self {
            Self::List(items) => Some(items),
            _ => None,
        }
    }

    /// Reads the type and the value of `key`.
    pub(super) fn read(reader: &mut Reader<'_>, key: &str) -> Result<Self> {
        let ty = Type::read(reader, key)?;
        Self::read_as(ty, reader, key, 0)
    }

    fn read_as(ty: Type, reader: &mut Reader<'_>, key: &str, depth: usize) -> Result<Self> {
        Ok(match ty {
            Type::Number(DataType::Bool) => Self::Bool(reader.number(1)? != [0]),
            Type::Number(data_type) => {
                match Number::decode(data_type, reader.number(data_type.size())?) {
                    Number::Float(value) => Self::Float(value),
                    Number::Int(value) => Self::Integer(value),
                }
            }
            Type::Text => Self::Text(reader.text()?),
            Type::List if depth == DEEPEST_LIST => {
                let cause = format!("the lists of `{key:.80}` nest over {DEEPEST_LIST} deep");
                return Err(reader.bad(cause));
            }
            Type::List => {
                let ty = Type::read(reader, key)?;
                let count = reader.count(ty.smallest(), &format!("the list `{key:.80}`"))?;
                let items = (0..count).map(|_| Self::read_as(ty, reader, key, depth + 1));
                Self::List(items.collect::<Result<_>>()?)
            }
        })
    }
}
