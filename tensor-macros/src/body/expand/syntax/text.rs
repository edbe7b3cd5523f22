//! The notation of a tree. `tensor-core`'s `lang::syntax::reader` describes it.

use std::fmt::Write;

use crate::body::tree::{FloatBits, Format, Operator};

/// Words, each with a space after it.
#[derive(Default)]
pub struct Tree(pub String);

/// The parts in a row, as a struct or a tuple has them.
macro_rules! parts {
    ($($part:expr),*) => { $crate::body::expand::syntax::text::Tree::of("", &[$(&$part),*]) };
}

/// A variant, and its fields in the order of their declaration.
macro_rules! node {
    ($variant:ident $(, $part:expr)*) => {
        $crate::body::expand::syntax::text::Tree::of(concat!(stringify!($variant), " "), &[$(&$part),*])
    };
}
pub(super) use {node, parts};

impl Tree {
    pub fn of(start: &str, parts: &[&dyn Part]) -> Self {
        let mut text = start.to_owned();
        parts.iter().for_each(|part| part.write(&mut text));
        Self(text)
    }

    /// The items, after their number.
    pub fn list<T: Part>(items: impl IntoIterator<Item = T>) -> Self {
        let mut text = String::new();
        let count = items.into_iter().map(|item| item.write(&mut text)).count();
        parts!(count, Self(text))
    }
}

pub trait Part {
    fn write(&self, text: &mut String);
}

macro_rules! words {
    ($($ty:ty),*) => {$(
        impl Part for $ty {
            fn write(&self, text: &mut String) {
                let _ = write!(text, "{self:?} ");
            }
        }
    )*};
}
words!(bool, u16, u32, u64, usize, i64, Operator);

impl Part for Tree {
    fn write(&self, text: &mut String) {
        *text += &self.0;
    }
}

impl Part for String {
    fn write(&self, text: &mut String) {
        let _ = write!(text, "{} {self} ", self.len());
    }
}

impl<T: Part> Part for &T {
    fn write(&self, text: &mut String) {
        T::write(self, text);
    }
}

impl<T: Part> Part for Option<T> {
    fn write(&self, text: &mut String) {
        Tree::list(self).write(text);
    }
}

impl Part for FloatBits {
    fn write(&self, text: &mut String) {
        parts!(self.single, self.double).write(text);
    }
}

impl Part for Format {
    fn write(&self, text: &mut String) {
        parts!(self.width, self.precision).write(text);
    }
}
