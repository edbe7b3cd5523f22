//! The element types of files, and conversions between them.

use std::fmt;

use crate::element::{ElementType, bf16, f16};

/// One element of any type, held without loss.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Float(f64),
    Int(i128),
}

impl Number {
    fn whole(self) -> Option<i128> {
        match self {
            // A float too large for the cast saturates, and then fits no type either.
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128),
            Self::Int(value) => Some(value),
        }
    }

    /// The nearest float, unless that changes an integer or makes a finite number infinite.
    fn rounded<F: Copy + Into<f64>>(self, round: fn(f64) -> F) -> Option<F> {
        match self {
            Self::Float(value) => {
                Some(round(value)).filter(|&near| near.into().is_finite() == value.is_finite())
            }
            Self::Int(value) => {
                Some(round(value as f64)).filter(|&near| near.into() as i128 == value)
            }
        }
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

macro_rules! data_types {
    (floats: $($float:ident $float_ty:ident $round:expr),*; ints: $($int:ident $int_ty:ident),*;) => {
        /// The element type of a [`HostTensor`](super::HostTensor): an [`ElementType`], or a wider
        /// type that must be converted before a device can hold it.
        ///
        /// ```
        /// use tensor_core::{ElementType, io::DataType};
        ///
        /// assert_eq!(DataType::from(ElementType::F16), DataType::F16);
        /// assert_eq!((DataType::I64.size(), DataType::I64.element()), (8, None));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DataType {
            $(#[doc = concat!("`", stringify!($float_ty), "`.")] $float,)*
            $(#[doc = concat!("`", stringify!($int_ty), "`.")] $int,)*
            /// `bool`, stored as a byte.
            Bool,
        }

        impl DataType {
            /// The size of one element, in bytes.
            pub const fn size(self) -> usize {
                match self {
                    $(Self::$float => size_of::<$float_ty>(),)*
                    $(Self::$int => size_of::<$int_ty>(),)*
                    Self::Bool => 1,
                }
            }

            /// The type's name in Rust.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$float => stringify!($float_ty),)*
                    $(Self::$int => stringify!($int_ty),)*
                    Self::Bool => "bool",
                }
            }

            /// Reads one element from exactly its own bytes.
            pub(super) fn decode(self, bytes: &[u8]) -> Number {
                match self {
                    $(Self::$float => Number::Float($float_ty::from_le_bytes(bytemuck::pod_read_unaligned(bytes)).into()),)*
                    $(Self::$int => Number::Int($int_ty::from_le_bytes(bytemuck::pod_read_unaligned(bytes)).into()),)*
                    Self::Bool => Number::Int((bytes[0] != 0).into()),
                }
            }

            /// Appends `number` as this type, or gives `None` if it doesn't fit.
            pub(super) fn encode(self, number: Number, bytes: &mut Vec<u8>) -> Option<()> {
                match self {
                    $(Self::$float => bytes.extend(number.rounded::<$float_ty>($round)?.to_le_bytes()),)*
                    $(Self::$int => bytes.extend($int_ty::try_from(number.whole()?).ok()?.to_le_bytes()),)*
                    Self::Bool => bytes.push(number.whole().filter(|value| matches!(value, 0 | 1))? as u8),
                }
                Some(())
            }
        }
    };
}

data_types! {
    floats: F64 f64 |value| value, F32 f32 |value| value as f32, F16 f16 f16::from_f64, BF16 bf16 bf16::from_f64;
    ints: I64 i64, I32 i32, I16 i16, I8 i8, U64 u64, U32 u32, U16 u16, U8 u8;
}

macro_rules! shared_with_devices {
    ($($variant:ident),*) => {
        impl DataType {
            /// The same type on a device, if devices store it.
            pub const fn element(self) -> Option<ElementType> {
                match self {
                    $(Self::$variant => Some(ElementType::$variant),)*
                    _ => None,
                }
            }
        }

        impl From<ElementType> for DataType {
            fn from(element: ElementType) -> Self {
                match element {
                    $(ElementType::$variant => Self::$variant,)*
                }
            }
        }
    };
}
shared_with_devices!(F32, F16, BF16, I32, U32, I8, U8, Bool);

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
