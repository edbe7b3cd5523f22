//! The element types of files.

use std::fmt;

use crate::element::ElementType;

macro_rules! data_types {
    ($($variant:ident $name:literal $size:literal $note:literal,)*) => {
        /// The element type of a [`HostTensor`](super::HostTensor): an [`ElementType`], or a type
        /// that must be converted before a device can hold it.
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
            $(#[doc = concat!("`", $name, "`", $note, ".")] $variant,)*
        }

        impl DataType {
            /// The size of one element, in bytes.
            pub const fn size(self) -> usize {
                match self {
                    $(Self::$variant => $size,)*
                }
            }

            /// The type's name, as in Rust where Rust has it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

data_types! {
    F64 "f64" 8 "",
    F32 "f32" 4 "",
    F16 "f16" 2 "",
    BF16 "bf16" 2 "",
    I64 "i64" 8 "",
    I32 "i32" 4 "",
    I16 "i16" 2 "",
    I8 "i8" 1 "",
    U64 "u64" 8 "",
    U32 "u32" 4 "",
    U16 "u16" 2 "",
    U8 "u8" 1 "",
    Bool "bool" 1 ", stored as a byte",
    F8E4M3 "f8_e4m3" 1 ", PyTorch's `float8_e4m3fn`: up to 448, with no infinities",
    F8E5M2 "f8_e5m2" 1 ": up to 57344",
    F8E4M3Fnuz "f8_e4m3fnuz" 1 ": up to 240, with no infinities and no negative zero",
    F8E5M2Fnuz "f8_e5m2fnuz" 1 ": up to 57344, with no infinities and no negative zero",
    F8E8M0 "f8_e8m0" 1 ", a scale: a power of two from 2^-127 to 2^127, or NaN",
}

impl DataType {
    /// Whether a [`Loader`](super::Loader) converts this to `element` unasked. It does where the
    /// file's type has no [`element`](Self::element), and a float stays a float.
    pub(super) fn loads_as(self, element: ElementType) -> bool {
        self == element.into()
            || self.element().is_none() && self.is_float() == Self::from(element).is_float()
    }

    pub(super) fn is_float(self) -> bool {
        use DataType::*;
        !matches!(self, I64 | I32 | I16 | I8 | U64 | U32 | U16 | U8 | Bool)
    }
}

macro_rules! shared_with_devices {
    ($($basic:ident),*; $($other:ident),*) => {
        impl DataType {
            /// The same type on a device, if it is a float of 16 or 32 bits, an integer of 8 or 32,
            /// or `bool`. Files hold the rest mostly by a library's default, so they are best
            /// converted; [`exact_element`](Self::exact_element) covers them too.
            pub const fn element(self) -> Option<ElementType> {
                match self {
                    $(Self::$basic => Some(ElementType::$basic),)*
                    _ => None,
                }
            }

            /// The same type on a device, if devices store it.
            pub const fn exact_element(self) -> Option<ElementType> {
                match self {
                    $(Self::$other => Some(ElementType::$other),)*
                    _ => self.element(),
                }
            }
        }

        impl From<ElementType> for DataType {
            fn from(element: ElementType) -> Self {
                match element {
                    $(ElementType::$basic => Self::$basic,)*
                    $(ElementType::$other => Self::$other,)*
                }
            }
        }
    };
}
shared_with_devices!(F32, F16, BF16, I32, U32, I8, U8, Bool; I16, U16, I64, U64, F64);

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
