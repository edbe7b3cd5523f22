//! The types of values.

use std::fmt;

use crate::element::ElementType;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(ElementType),
    /// Several elements, which operations treat lane by lane.
    Line(ElementType, u8),
    /// A square matrix held by a whole subgroup.
    Fragment(FragmentRole),
    /// Up to so many rows and columns, held by a whole workgroup.
    Block(ElementType, [u32; 2]),
}

/// A fragment's place in `a * b + accumulator`. Factors are f16, and accumulators f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FragmentRole {
    A,
    B,
    Accumulator,
}

impl Type {
    pub const F32: Self = Self::Scalar(ElementType::F32);
    pub const I32: Self = Self::Scalar(ElementType::I32);
    pub const U32: Self = Self::Scalar(ElementType::U32);
    pub const F64: Self = Self::Scalar(ElementType::F64);
    pub const I64: Self = Self::Scalar(ElementType::I64);
    pub const U64: Self = Self::Scalar(ElementType::U64);
    pub const BOOL: Self = Self::Scalar(ElementType::Bool);

    /// The type of 32 or 64 bits, or `bool`, that holds every value of `element`.
    pub fn register(element: ElementType) -> Self {
        match element {
            ElementType::F32 | ElementType::F16 | ElementType::BF16 => Self::F32,
            ElementType::I32 | ElementType::I16 | ElementType::I8 => Self::I32,
            ElementType::U32 | ElementType::U16 | ElementType::U8 => Self::U32,
            ElementType::F64 | ElementType::I64 | ElementType::U64 | ElementType::Bool => {
                Self::Scalar(element)
            }
        }
    }

    /// A line of `lanes`, or a scalar without any.
    pub fn item(element: ElementType, lanes: Option<u32>) -> Self {
        lanes.map_or(Self::Scalar(element), |lanes| {
            Self::Line(element, lanes as u8)
        })
    }

    pub fn element(self) -> ElementType {
        match self {
            Self::Scalar(element) | Self::Line(element, _) | Self::Block(element, _) => element,
            Self::Fragment(FragmentRole::Accumulator) => ElementType::F32,
            Self::Fragment(_) => ElementType::F16,
        }
    }

    /// 1 for anything but a line.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Line(_, lanes) => lanes.into(),
            _ => 1,
        }
    }

    /// As many lanes of another element.
    pub fn with_element(self, element: ElementType) -> Self {
        match self {
            Self::Scalar(_) => Self::Scalar(element),
            Self::Line(_, lanes) => Self::Line(element, lanes),
            Self::Fragment(_) => self,
            Self::Block(_, sizes) => Self::Block(element, sizes),
        }
    }

    /// As many lanes of the element's register.
    pub fn widened(self) -> Self {
        self.with_element(Self::register(self.element()).element())
    }

    pub fn is_narrow(self) -> bool {
        self.widened() != self
    }

    /// Whether its elements have 64 bits.
    #[inline]
    pub fn is_long(self) -> bool {
        self.element().size() == 8
    }

    pub fn is_line(self) -> bool {
        matches!(self, Self::Line(..))
    }

    pub fn is_fragment(self) -> bool {
        matches!(self, Self::Fragment(_))
    }

    pub fn is_block(self) -> bool {
        matches!(self, Self::Block(..))
    }

    /// A block's most rows and columns; 1 by 1 for anything else.
    pub fn sizes(self) -> [u32; 2] {
        match self {
            Self::Block(_, sizes) => sizes,
            _ => [1, 1],
        }
    }

    pub fn is_float(self) -> bool {
        self.element().is_float()
    }

    pub fn is_integer(self) -> bool {
        !self.is_float() && self.element() != ElementType::Bool
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(element) => write!(f, "{element}"),
            Self::Line(element, lanes) => write!(f, "{element}x{lanes}"),
            Self::Fragment(role) => write!(f, "fragment<{role:?}>"),
            Self::Block(element, [rows, columns]) => write!(f, "{element}[{rows}, {columns}]"),
        }
    }
}
