//! One element on its way between two types.

use std::fmt;

use bytemuck::pod_read_unaligned;

use super::DataType;
use super::small_float::{SmallFloat, exponent_of, power_of_two};

/// The code of 1 in [`DataType::F8E8M0`].
const SCALE_BIAS: i32 = 127;
const SCALE_NAN: u8 = u8::MAX;

/// One element of any type, held without loss.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Float(f64),
    Int(i128),
}

impl Number {
    /// Reads one element from exactly its own bytes.
    pub fn decode(data_type: DataType, bytes: &[u8]) -> Self {
        macro_rules! read {
            ($ty:ty) => {
                <$ty>::from_le_bytes(pod_read_unaligned(bytes)).into()
            };
        }
        match data_type {
            DataType::F64 => Self::Float(read!(f64)),
            DataType::F32 => Self::Float(read!(f32)),
            DataType::F16 => Self::Float(SmallFloat::F16.decode(read!(u16))),
            DataType::BF16 => Self::Float(SmallFloat::BF16.decode(read!(u16))),
            DataType::F8E4M3 => Self::Float(SmallFloat::E4M3.decode(read!(u8))),
            DataType::F8E5M2 => Self::Float(SmallFloat::E5M2.decode(read!(u8))),
            DataType::F8E4M3Fnuz => Self::Float(SmallFloat::E4M3_FNUZ.decode(read!(u8))),
            DataType::F8E5M2Fnuz => Self::Float(SmallFloat::E5M2_FNUZ.decode(read!(u8))),
            DataType::F8E8M0 if bytes[0] == SCALE_NAN => Self::Float(f64::NAN),
            DataType::F8E8M0 => Self::Float(power_of_two(i32::from(bytes[0]) - SCALE_BIAS)),
            DataType::I64 => Self::Int(read!(i64)),
            DataType::I32 => Self::Int(read!(i32)),
            DataType::I16 => Self::Int(read!(i16)),
            DataType::I8 => Self::Int(read!(i8)),
            DataType::U64 => Self::Int(read!(u64)),
            DataType::U32 => Self::Int(read!(u32)),
            DataType::U16 => Self::Int(read!(u16)),
            DataType::U8 => Self::Int(read!(u8)),
            DataType::Bool => Self::Int((bytes[0] != 0).into()),
        }
    }

    /// Appends it as `data_type`, or gives `None` if it doesn't fit.
    pub fn encode(self, data_type: DataType, bytes: &mut Vec<u8>) -> Option<()> {
        macro_rules! whole {
            ($ty:ty) => {
                bytes.extend(<$ty>::try_from(self.whole()?).ok()?.to_le_bytes())
            };
        }
        match data_type {
            DataType::F64 => bytes.extend(self.float()?.to_le_bytes()),
            DataType::F32 => bytes.extend(self.single()?.to_le_bytes()),
            DataType::F16 => bytes.extend(self.small(SmallFloat::F16)?.to_le_bytes()),
            DataType::BF16 => bytes.extend(self.small(SmallFloat::BF16)?.to_le_bytes()),
            DataType::F8E4M3 => bytes.push(self.small(SmallFloat::E4M3)? as u8),
            DataType::F8E5M2 => bytes.push(self.small(SmallFloat::E5M2)? as u8),
            DataType::F8E4M3Fnuz => bytes.push(self.small(SmallFloat::E4M3_FNUZ)? as u8),
            DataType::F8E5M2Fnuz => bytes.push(self.small(SmallFloat::E5M2_FNUZ)? as u8),
            DataType::F8E8M0 => bytes.push(self.scale()?),
            DataType::I64 => whole!(i64),
            DataType::I32 => whole!(i32),
            DataType::I16 => whole!(i16),
            DataType::I8 => whole!(i8),
            DataType::U64 => whole!(u64),
            DataType::U32 => whole!(u32),
            DataType::U16 => whole!(u16),
            DataType::U8 => whole!(u8),
            DataType::Bool => {
                bytes.push(self.whole().filter(|value| matches!(value, 0 | 1))? as u8)
            }
        }
        Some(())
    }

    fn whole(self) -> Option<i128> {
        match self {
            // A float too large for the cast saturates, and then fits no type either.
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128),
            Self::Int(value) => Some(value),
        }
    }

    /// The same value. An integer that f64 can't hold fits no other float either.
    fn float(self) -> Option<f64> {
        match self {
            Self::Float(value) => Some(value),
            Self::Int(value) => Some(value as f64).filter(|&near| near as i128 == value),
        }
    }

    fn may_round(self) -> bool {
        matches!(self, Self::Float(_))
    }

    fn single(self) -> Option<f32> {
        let value = self.float()?;
        let near = value as f32;
        let overflows = near.is_finite() != value.is_finite();
        (!overflows && (self.may_round() || f64::from(near) == value)).then_some(near)
    }

    fn small(self, format: SmallFloat) -> Option<u16> {
        let value = self.float()?;
        let code = format.encode(value)?;
        (self.may_round() || format.decode(code) == value).then_some(code)
    }

    /// Libraries round scales up, down or to the nearest, so only an exact one converts.
    fn scale(self) -> Option<u8> {
        let value = self.float()?;
        if value.is_nan() {
            return Some(SCALE_NAN);
        }
        let exponent = exponent_of(value);
        let code = u8::try_from(exponent + SCALE_BIAS).ok()?;
        (code != SCALE_NAN && power_of_two(exponent) == value).then_some(code)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Int(value) => write!(f, "{value}"),
        }
    }
}
