//! The types that tensors hold and kernels compute with.

pub mod brain;
mod double;
mod float;
mod int;
pub mod maths;
mod members;
mod number;
pub mod numbers;
pub mod storable;
pub mod value;

use std::fmt;

pub use double::F64;
pub use float::Float;
pub use half::{bf16, f16};
pub use int::Int;
pub use number::{Arithmetic, Number};
pub use numbers::{Integer, Numeric, Real};
pub use storable::Storable;

use crate::error::{Error, Result};
use crate::gate::{Member, Pass, class};

/// An element type as a run-time value.
///
/// ```
/// use tensor_core::{ElementType, prelude::*};
///
/// assert_eq!(f16::TYPE, ElementType::F16);
/// assert_eq!((f16::TYPE.size(), f16::TYPE.name()), (2, "f16"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ElementType {
    /// `f32`.
    F32,
    /// [`f16`](struct@f16).
    F16,
    /// [`bf16`].
    BF16,
    /// `i32`.
    I32,
    /// `u32`.
    U32,
    /// `i8`.
    I8,
    /// `u8`.
    U8,
    /// `bool`, stored as a byte.
    Bool,
    /// `i16`.
    I16,
    /// `u16`.
    U16,
    /// `i64`.
    I64,
    /// `u64`.
    U64,
    /// `f64`, which a tensor holds as [`F64`].
    F64,
}

impl ElementType {
    /// The size of one element, in bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::F64 | Self::I64 | Self::U64 => 8,
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F16 | Self::BF16 | Self::I16 | Self::U16 => 2,
            Self::I8 | Self::U8 | Self::Bool => 1,
        }
    }

    /// The type's name in Rust.
    pub const fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::I32 => "i32",
            Self::U32 => "u32",
            Self::I8 => "i8",
            Self::U8 => "u8",
            Self::Bool => "bool",
            Self::I16 => "i16",
            Self::U16 => "u16",
            Self::I64 => "i64",
            Self::U64 => "u64",
            Self::F64 => "f64",
        }
    }

    /// Whether this is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F64 | Self::F32 | Self::F16 | Self::BF16)
    }

    /// How many elements share a 32-bit word, or start in one.
    pub(crate) const fn per_word(self) -> u32 {
        4u32.div_ceil(self.size() as u32)
    }

    /// How many 32-bit words its register takes.
    pub(crate) const fn words(self) -> usize {
        self.size().div_ceil(4)
    }

    pub(crate) const fn bits(self) -> u32 {
        8 * self.size() as u32
    }

    /// Whether this is an integer type with negative values.
    pub(crate) const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The unsigned integer of the same size.
    pub(crate) const fn unsigned(self) -> Self {
        match self.size() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }

    /// The least and greatest value of an integer type.
    pub(crate) const fn limits(self) -> [i128; 2] {
        let count = 1 << self.bits();
        if self.is_signed() {
            [-count / 2, count / 2 - 1]
        } else {
            [0, count - 1]
        }
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// How an element crosses between the host and a device. Being unnameable, it also seals traits.
pub trait Stored: bytemuck::NoUninit {
    /// The bits that hold the value inside a kernel: 32 of them, unless the type has more.
    fn to_register(self) -> u64;
    /// Decodes one element from exactly its own bytes.
    fn from_stored(bytes: &[u8]) -> Self;
}

/// A type that a tensor can hold: `f32`, `f16`, `bf16`, [`F64`], an integer of 8 to 64 bits, or `bool`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// fn bytes<E: Element, S: Shape>(x: &Tensor<E, S>) -> usize {
///     x.len() * E::TYPE.size()
/// }
/// assert_eq!(bytes(&Tensor::<f16, _>::zeros(&Device::cpu(), (3,))?), 6);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "devices can't store `{Self}`",
    label = "use f32, f16, bf16, `numbers::F64`, an integer of 8 to 64 bits or bool"
)]
pub trait Element:
    Stored
    + Member<class::Element, Ok = Pass>
    + Default
    + PartialOrd
    + fmt::Debug
    + fmt::Display
    + Send
    + Sync
{
    /// This type as a run-time value.
    const TYPE: ElementType;
}

macro_rules! elements {
    ($($ty:ty: $variant:ident, $to_register:expr, $from_stored:expr;)*) => {$(
        impl Stored for $ty {
            #[inline]
            fn to_register(self) -> u64 {
                $to_register(self).into()
            }

            #[inline]
            fn from_stored(bytes: &[u8]) -> Self {
                $from_stored(bytes)
            }
        }

        impl Member<class::Element> for $ty {
            type Ok = Pass;
        }

        #[diagnostic::do_not_recommend]
        impl Element for $ty {
            const TYPE: ElementType = ElementType::$variant;
        }
    )*};
}

elements! {
    f32: F32, f32::to_bits, bytemuck::pod_read_unaligned;
    f16: F16, |x: f16| x.to_f32().to_bits(), bytemuck::pod_read_unaligned;
    bf16: BF16, |x: bf16| x.to_f32().to_bits(), bytemuck::pod_read_unaligned;
    brain::StandIn: BF16, |x: brain::StandIn| x.0.to_register(), bytemuck::pod_read_unaligned;
    i32: I32, i32::cast_unsigned, bytemuck::pod_read_unaligned;
    u32: U32, u32::from, bytemuck::pod_read_unaligned;
    i8: I8, |x: i8| i32::from(x).cast_unsigned(), bytemuck::pod_read_unaligned;
    u8: U8, u32::from, bytemuck::pod_read_unaligned;
    i16: I16, |x: i16| i32::from(x).cast_unsigned(), bytemuck::pod_read_unaligned;
    u16: U16, u32::from, bytemuck::pod_read_unaligned;
    i64: I64, i64::cast_unsigned, bytemuck::pod_read_unaligned;
    u64: U64, u64::from, bytemuck::pod_read_unaligned;
    F64: F64, |x: F64| x.0.to_bits(), bytemuck::pod_read_unaligned;
    bool: Bool, u32::from, |bytes: &[u8]| bytes[0] != 0;
}

/// A line size chosen at run time. Match on it to pick a launch.
///
/// ```
/// use tensor_core::LineSize;
///
/// assert_eq!(LineSize::new(4)?, LineSize::Four);
/// assert_eq!(LineSize::widest_dividing(6), LineSize::Two);
/// assert!(LineSize::new(3).is_err());
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LineSize {
    /// Single elements.
    One = 1,
    /// Lines of 2.
    Two = 2,
    /// Lines of 4.
    Four = 4,
    /// Lines of 8.
    Eight = 8,
}

impl LineSize {
    /// Checks that lines of `size` elements exist.
    pub fn new(size: usize) -> Result<Self> {
        let supported = &[1, 2, 4, 8];
        if supported.contains(&size) {
            Ok(Self::widest_dividing(size))
        } else {
            Err(Error::LineSize {
                requested: size,
                supported,
            })
        }
    }

    /// The widest line that `extent` is a multiple of.
    pub const fn widest_dividing(extent: usize) -> Self {
        match extent.trailing_zeros() {
            0 => Self::One,
            1 => Self::Two,
            2 => Self::Four,
            _ => Self::Eight,
        }
    }

    /// The number of elements in a line.
    pub const fn get(self) -> usize {
        self as usize
    }
}
