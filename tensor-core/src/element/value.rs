//! Host values that can enter a kernel, as arguments or as constants.

use std::cmp::Ordering;
use std::fmt;

use smallvec::SmallVec;

use super::{Element, ElementType, F64, bf16, f16};

/// The words that a launch passes to its kernel.
pub type Words = SmallVec<[u32; 64]>;

/// Words that have come back from a device, and are yet to be decoded.
pub type Unread<'a> = std::slice::Iter<'a, u32>;

/// The structure of a type, down to its scalars.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// One element.
    Scalar(ElementType),
    /// A line of this many lanes.
    Line(ElementType, usize),
    /// A tuple or tuple struct.
    Tuple(Vec<Form>),
    /// An array.
    Array(Box<Form>, usize),
    /// A struct with named fields.
    Struct(Vec<(&'static str, Form)>),
}

impl Form {
    /// How many words a value of this form takes.
    pub(crate) fn words(&self) -> usize {
        match self {
            Self::Scalar(element) => element.words(),
            Self::Line(element, lanes) => lanes * element.words(),
            Self::Tuple(parts) => parts.iter().map(Self::words).sum(),
            Self::Array(item, len) => len * item.words(),
            Self::Struct(fields) => fields.iter().map(|field| field.1.words()).sum(),
        }
    }

    /// How Rust reaches the part that holds `word`, such as `.ends[1]`.
    pub(crate) fn path_to(&self, mut word: usize) -> String {
        let members: Vec<(String, &Self)> = match self {
            Self::Scalar(_) | Self::Line(..) => Vec::new(),
            Self::Array(item, _) => {
                let size = item.words().max(1);
                return format!("[{}]{}", word / size, item.path_to(word % size));
            }
            Self::Tuple(parts) => (0..).map(|at: usize| at.to_string()).zip(parts).collect(),
            Self::Struct(fields) => fields
                .iter()
                .map(|(name, field)| ((*name).to_owned(), field))
                .collect(),
        };
        for (name, member) in members {
            match word.checked_sub(member.words()) {
                Some(rest) => word = rest,
                None => return format!(".{name}{}", member.path_to(word)),
            }
        }
        String::new()
    }
}

/// A `usize` or an `isize` that doesn't fit in a kernel's 32 bits. Encoding stops before its word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TooLarge {
    pub(crate) value: i128,
    pub(crate) limit: i64,
}

impl TooLarge {
    pub(crate) const FIX: &str =
        "keep it within 32 bits, which is all that a kernel's `usize` has, or split it in two";

    /// Which end of the range the limit is.
    pub(crate) fn end(self) -> &'static str {
        if self.limit < 0 { "least" } else { "most" }
    }
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "is {}, but the {} is {}",
            self.value,
            self.end(),
            self.limit
        )
    }
}

/// A type that can be a kernel's scalar argument, a constant, or the item of a `Shared` array.
///
/// Elements, and tuples, arrays, options and results of them, are. Derive it for your own structs and
/// enums. One that is only ever a local variable needs no derive.
///
/// A `usize` enters as a `u32`, and `usize::MAX` as `u32::MAX`. Any other `usize` that needs more
/// than 32 bits fails the launch. An `isize` is an `i32` in the same way.
///
/// ```
/// use tensor_core::prelude::*;
///
/// #[derive(Clone, Copy, DeviceValue)]
/// struct Ramp {
///     start: f32,
///     step: f32,
/// }
///
/// #[kernel]
/// fn fill<N>(ramp: Ramp, #[each] y: &mut Tensor<f32, (N,)>) {
///     let (i,) = y.index();
///     y.write(ramp.start + i as f32 * ramp.step);
/// }
///
/// let mut y = Tensor::zeros(&Device::cpu(), (3,))?;
/// fill::launch(Ramp { start: 1.0, step: 0.5 }, &mut y)?;
/// assert_eq!(y.to_vec()?, [1.0, 1.5, 2.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a value of type `{Self}` can't reach a device",
    label = "expected a number, a `bool`, or a tuple or array of them",
    note = "for your own type, add `#[derive(DeviceValue)]`"
)]
pub trait DeviceValue {
    // The prelude brings these to every number, so they can't have names that a user's trait might.
    #[doc(hidden)]
    fn __form() -> Form;
    #[doc(hidden)]
    fn __encode(&self, words: &mut Words) -> Result<(), TooLarge>;
    /// Takes a value's words from the front of `words`. They may hold none, as zeros do for most enums.
    #[doc(hidden)]
    fn __decode(words: &mut Unread<'_>) -> Option<Self>
    where
        Self: Sized;
}

#[diagnostic::do_not_recommend]
impl<T: Element> DeviceValue for T {
    fn __form() -> Form {
        Form::Scalar(T::TYPE)
    }

    #[inline]
    fn __encode(&self, words: &mut Words) -> Result<(), TooLarge> {
        let bits = self.to_register();
        words.push(bits as u32);
        if T::TYPE.words() == 2 {
            words.push((bits >> 32) as u32);
        }
        Ok(())
    }

    fn __decode(words: &mut Unread<'_>) -> Option<Self> {
        let low = *words.next()?;
        let bits: u64 = match T::TYPE {
            ElementType::F16 => f16::from_f32(f32::from_bits(low)).to_bits().into(),
            ElementType::BF16 => bf16::from_f32(f32::from_bits(low)).to_bits().into(),
            long if long.words() == 2 => u64::from(low) | u64::from(*words.next()?) << 32,
            _ => low.into(),
        };
        Some(T::from_stored(&bits.to_le_bytes()[..T::TYPE.size()]))
    }
}

#[diagnostic::do_not_recommend]
impl DeviceValue for f64 {
    fn __form() -> Form {
        F64::__form()
    }

    #[inline]
    fn __encode(&self, words: &mut Words) -> Result<(), TooLarge> {
        F64(*self).__encode(words)
    }

    fn __decode(words: &mut Unread<'_>) -> Option<Self> {
        F64::__decode(words).map(Self::from)
    }
}

#[diagnostic::do_not_recommend]
impl DeviceValue for usize {
    fn __form() -> Form {
        u32::__form()
    }

    #[inline]
    fn __encode(&self, words: &mut Words) -> Result<(), TooLarge> {
        // `usize::MAX` stands for "none" or "no limit", and keeps that meaning as `u32::MAX`.
        if u32::try_from(*self).is_err() && *self != Self::MAX {
            return Err(TooLarge {
                value: *self as i128,
                limit: u32::MAX.into(),
            });
        }
        words.push(*self as u32);
        Ok(())
    }

    fn __decode(words: &mut Unread<'_>) -> Option<Self> {
        Some(match *words.next()? {
            u32::MAX => Self::MAX,
            word => word as Self,
        })
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceValue, const N: usize> DeviceValue for [T; N] {
    fn __form() -> Form {
        Form::Array(Box::new(T::__form()), N)
    }

    fn __encode(&self, words: &mut Words) -> Result<(), TooLarge> {
        self.iter().try_for_each(|item| item.__encode(words))
    }

    fn __decode(words: &mut Unread<'_>) -> Option<Self> {
        let items = [(); N].map(|()| T::__decode(words));
        let is_whole = items.iter().all(Option::is_some);
        is_whole.then(|| items.map(|item| item.expect("every item was decoded")))
    }
}

macro_rules! tuples {
    ($($($member:ident $index:tt)*;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($member: DeviceValue),*> DeviceValue for ($($member,)*) {
            fn __form() -> Form {
                Form::Tuple(vec![$($member::__form()),*])
            }

            fn __encode(&self, _words: &mut Words) -> Result<(), TooLarge> {
                $(self.$index.__encode(_words)?;)*
                Ok(())
            }

            fn __decode(_words: &mut Unread<'_>) -> Option<Self> {
                let _parts = ($($member::__decode(_words),)*);
                Some(($(_parts.$index?,)*))
            }
        }
    )*};
}
tuples! {
    ;
    A 0;
    A 0 B 1;
    A 0 B 1 C 2;
    A 0 B 1 C 2 D 3;
    A 0 B 1 C 2 D 3 E 4;
    A 0 B 1 C 2 D 3 E 4 F 5;
}

#[diagnostic::do_not_recommend]
impl DeviceValue for Ordering {
    fn __form() -> Form {
        i32::__form()
    }

    fn __encode(&self, words: &mut Words) -> Result<(), TooLarge> {
        (*self as i32).__encode(words)
    }

    fn __decode(words: &mut Unread<'_>) -> Option<Self> {
        Some(i32::__decode(words)?.cmp(&0))
    }
}
