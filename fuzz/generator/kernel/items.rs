//! The types of values: elements, and lines of them.

use std::fmt;

use crate::feature::Feature;
use crate::random::Random;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    U32,
    I32,
    F32,
    F16,
    BF16,
    U8,
    I8,
    Bool,
    U16,
    I16,
    U64,
    I64,
    F64,
}

/// The elements that a kernel draws from.
#[derive(Clone, Copy)]
pub struct Palette {
    pub all: &'static [Element],
    pub atomic: &'static [Element],
}

impl Palette {
    /// What every device has.
    pub const PORTABLE: Self = {
        use Element::*;
        Self {
            all: &[U32, I32, F32, F16, BF16, U8, I8, Bool, U16, I16, U64, I64],
            atomic: &[U32, I32, F32],
        }
    };
    /// Mostly what needs a feature.
    pub const OPTIONAL: Self = {
        use Element::*;
        Self {
            all: &[F64, F64, U64, I64, U32, F16],
            atomic: &[F64, U64, I64],
        }
    };

    pub fn numbers(self) -> Vec<Element> {
        Vec::from_iter(
            self.all
                .iter()
                .copied()
                .filter(|&element| element != Element::Bool),
        )
    }

    pub fn is_atomic(self, item: Item) -> bool {
        item.line.is_none() && self.atomic.contains(&item.element)
    }
}

impl Element {
    pub fn is_float(self) -> bool {
        matches!(self, Self::F64 | Self::F32 | Self::F16 | Self::BF16)
    }

    pub fn is_long(self) -> bool {
        matches!(self, Self::F64 | Self::U64 | Self::I64)
    }

    /// Whether it is an integer with more values than a `small` float has.
    pub fn is_large_integer(self) -> bool {
        !self.is_float() && !matches!(self, Self::U8 | Self::I8 | Self::Bool)
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::F64 => f.write_str("F64"),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Item {
    pub element: Element,
    /// The lanes, if it is a line.
    pub line: Option<usize>,
}

pub const LINE_SIZES: &[usize] = &[1, 2, 4, 8];

impl Item {
    pub fn scalar(element: Element) -> Self {
        Self {
            element,
            line: None,
        }
    }

    pub fn random(random: &mut Random, elements: &[Element]) -> Self {
        Self {
            element: random.pick(elements),
            line: (random.below(2) == 0).then(|| random.pick(LINE_SIZES)),
        }
    }

    pub fn lanes(self) -> usize {
        self.line.unwrap_or(1)
    }

    /// The same lanes of another element.
    pub fn of(self, element: Element) -> Self {
        Self { element, ..self }
    }

    pub fn features(self) -> impl Iterator<Item = Feature> {
        let size = self.line.map(|lanes| match lanes {
            1 => Feature::LineOf1,
            2 => Feature::LineOf2,
            4 => Feature::LineOf4,
            _ => Feature::LineOf8,
        });
        let narrow = self.line.and(match self.element {
            Element::F16 => Some(Feature::LineOfF16),
            Element::BF16 => Some(Feature::LineOfBF16),
            Element::U8 => Some(Feature::LineOfU8),
            Element::I8 => Some(Feature::LineOfI8),
            Element::Bool => Some(Feature::LineOfBool),
            _ => None,
        });
        let width = match self.element {
            Element::U16 | Element::I16 => Some(Feature::ShortInteger),
            Element::U64 | Element::I64 => Some(Feature::LongInteger),
            Element::F64 => Some(Feature::Double),
            _ => None,
        };
        size.into_iter().chain(narrow).chain(width)
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(lanes) => write!(f, "Line::<{}, {lanes}>", self.element),
            None => self.element.fmt(f),
        }
    }
}
