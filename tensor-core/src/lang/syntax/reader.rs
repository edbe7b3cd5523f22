//! Reads the text in which the macros write a tree down. rustc would take long over it as a constant.
//!
//! Each word ends with a space. A variant is its name and then its fields, and a struct or a tuple
//! only its fields. A slice or an `Option` starts with the number of its items, and a string with
//! that of its bytes. `@2` is the third of the numbers that only rustc knows.

use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Format, Function};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reader {
    pub text: &'static str,
    pub numbers: &'static [u32],
}

impl Reader {
    /// Each function is read once, and kept for good.
    pub fn function(mut self) -> &'static Function {
        static READ: LazyLock<Mutex<FxHashMap<Reader, &'static Function>>> =
            LazyLock::new(Mutex::default);
        let mut read = READ.lock();
        read.entry(self)
            .or_insert_with(|| Read::read(&mut self).expect("the macros write only trees"))
    }

    pub fn word(&mut self) -> Option<&'static str> {
        let (word, rest) = self.text.split_once(' ')?;
        self.text = rest;
        Some(word)
    }
}

pub trait Read: Sized + 'static {
    fn read(reader: &mut Reader) -> Option<Self>;
}

/// Declares structs and enums, with the code that reads them.
macro_rules! readable {
    () => {};
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* pub $field:ident: $ty:ty,)* } $($rest:tt)*) => {
        $(#[$meta])*
        pub struct $name { $($(#[$doc])* pub $field: $ty,)* }

        impl Read for $name {
            fn read(reader: &mut Reader) -> Option<Self> {
                Some(Self { $($field: Read::read(reader)?,)* })
            }
        }
        readable!($($rest)*);
    };
    ($(#[$meta:meta])* pub enum $name:ident {$(
        $(#[$doc:meta])* $variant:ident $(($($part:ty),* $(,)?))? $({ $($field:ident: $ty:ty,)* })?,
    )*} $($rest:tt)*) => {
        $(#[$meta])*
        pub enum $name {$(
            $(#[$doc])* $variant $(($($part),*))? $({ $($field: $ty,)* })?,
        )*}

        impl Read for $name {
            fn read(reader: &mut Reader) -> Option<Self> {
                // A function for each keeps the frames of a deep tree small.
                let fields: fn(&mut Reader) -> Option<Self> = match reader.word()? {
                    $(stringify!($variant) => |_reader| Some(
                        Self::$variant $(($(<$part>::read(_reader)?),*))? $({ $($field: Read::read(_reader)?,)* })?
                    ),)*
                    _ => return None,
                };
                fields(reader)
            }
        }
        readable!($($rest)*);
    };
}
pub(super) use readable;

macro_rules! words {
    ($($ty:ty),*) => {$(
        impl Read for $ty {
            fn read(reader: &mut Reader) -> Option<Self> {
                reader.word()?.parse().ok()
            }
        }
    )*};
}
words!(bool, u16, u64, usize, i64);

impl Read for u32 {
    fn read(reader: &mut Reader) -> Option<Self> {
        let word = reader.word()?;
        match word.strip_prefix('@') {
            Some(place) => reader.numbers.get(place.parse::<usize>().ok()?).copied(),
            None => word.parse().ok(),
        }
    }
}

impl Read for &'static str {
    fn read(reader: &mut Reader) -> Option<Self> {
        let len = usize::read(reader)?;
        let (text, rest) = reader.text.split_at_checked(len)?;
        reader.text = rest.strip_prefix(' ')?;
        Some(text)
    }
}

impl<T: Read> Read for &'static T {
    fn read(reader: &mut Reader) -> Option<Self> {
        Some(Box::leak(Box::new(T::read(reader)?)))
    }
}

impl<T: Read> Read for &'static [T] {
    fn read(reader: &mut Reader) -> Option<Self> {
        let items = (0..usize::read(reader)?).map(|_| T::read(reader));
        Some(items.collect::<Option<Vec<T>>>()?.leak())
    }
}

impl<T: Read> Read for Option<T> {
    fn read(reader: &mut Reader) -> Option<Self> {
        match usize::read(reader)? {
            0 => Some(None),
            _ => T::read(reader).map(Some),
        }
    }
}

impl<A: Read, B: Read> Read for (A, B) {
    fn read(reader: &mut Reader) -> Option<Self> {
        Some((A::read(reader)?, B::read(reader)?))
    }
}

impl<T: Read> Read for [T; 2] {
    fn read(reader: &mut Reader) -> Option<Self> {
        <(T, T)>::read(reader).map(Self::from)
    }
}

impl Read for Format {
    fn read(reader: &mut Reader) -> Option<Self> {
        let (width, precision) = Read::read(reader)?;
        Some(Self { width, precision })
    }
}

#[cfg(test)]
mod tests {
    use super::super::Expr;
    use super::*;

    fn read(text: &'static str) -> Option<Expr> {
        let numbers = &[7, 9];
        Expr::read(&mut Reader { text, numbers })
    }

    #[test]
    fn strings_may_hold_anything_and_numbers_may_come_from_rustc() {
        assert!(matches!(
            read("Tuple 4 Text 7 é 2 @0 Text 0  Local @1 Int -3 0 "),
            Some(Expr::Tuple([
                Expr::Text("é 2 @0"),
                Expr::Text(""),
                Expr::Local(9),
                Expr::Int(-3, 0)
            ]))
        ));
        for broken in ["Tuple 2 Bool true ", "Text 1 é ", "Local @2 ", "Goto 1 "] {
            assert!(read(broken).is_none(), "{broken}");
        }
    }
}
