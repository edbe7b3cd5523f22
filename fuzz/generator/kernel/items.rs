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
}

impl Element {
    pub const ATOMIC: &[Self] = &[Self::U32, Self::I32, Self::F32];
    pub const NUMBERS: &[Self] = &[Self::U32, Self::I32, Self::F32, Self::F16];
    pub const ALL: &[Self] = &[
        Self::U32,
        Self::I32,
        Self::F32,
        Self::F16,
        Self::BF16,
        Self::U8,
        Self::I8,
        Self::Bool,
    ];

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F16 | Self::BF16)
    }

    pub fn is_word(self) -> bool {
        matches!(self, Self::U32 | Self::I32)
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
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

    pub fn is_atomic(self) -> bool {
        self.line.is_none() && Element::ATOMIC.contains(&self.element)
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
        size.into_iter().chain(narrow)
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
