//! Host values that can enter a kernel, as arguments or as constants.

use std::cmp::Ordering;
use std::num::NonZeroUsize;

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

/// A `usize` that doesn't fit in a kernel's 32 bits. Encoding stops before its word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TooLarge(pub(crate) NonZeroUsize);

impl TooLarge {
    pub(crate) const FIX: &str =
        "keep it within 32 bits, which is all that a kernel's `usize` has, or split it in two";
}

/// A value with its structure.
pub struct Constant {
    /// As the body spells it.
    name: &'static str,
    pub(crate) form: Form,
    pub(crate) words: Words,
    too_large: Option<TooLarge>,
    /// Whether the constant is a reference to this value.
    pub(crate) is_reference: bool,
}

impl Constant {
    /// Why a kernel can't have this value, if it can't.
    pub(crate) fn problem(&self) -> Option<String> {
        let TooLarge(value) = self.too_large?;
        let part = self.form.path_to(self.words.len());
        Some(format!(
            "`{}{part}` is {value}, but the most is {}",
            self.name,
            u32::MAX
        ))
    }
}

/// A type that can be a kernel's scalar argument, a constant, or the item of a `Shared` array.
///
/// Elements, and tuples, arrays and options of them, are. Derive it for your own structs and
/// enums. One that is only ever a local variable needs no derive.
///
/// A `usize` enters as a `u32`, and `usize::MAX` as `u32::MAX`. Any other `usize` that needs more
/// than 32 bits fails the launch.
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
    note = "numbers are floats and integers of up to 64 bits; for your own type, add `#[derive(DeviceValue)]`"
)]
pub trait DeviceValue {
    #[doc(hidden)]
    fn form() -> Form;
    #[doc(hidden)]
    fn encode(&self, words: &mut Words) -> Result<(), TooLarge>;
    /// Takes a value's words from the front of `words`. They may hold none, as zeros do for most enums.
    /// The prelude brings it to every number, so it can't have a name that a user's trait might.
    #[doc(hidden)]
    fn __decode(words: &mut Unread<'_>) -> Option<Self>
    where
        Self: Sized;
}

#[diagnostic::do_not_recommend]
impl<T: Element> DeviceValue for T {
    fn form() -> Form {
        Form::Scalar(T::TYPE)
    }

    #[inline]
    fn encode(&self, words: &mut Words) -> Result<(), TooLarge> {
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
    fn form() -> Form {
        F64::form()
    }

    #[inline]
    fn encode(&self, words: &mut Words) -> Result<(), TooLarge> {
        F64(*self).encode(words)
    }

    fn __decode(words: &mut Unread<'_>) -> Option<Self> {
        F64::__decode(words).map(Self::from)
    }
}

#[diagnostic::do_not_recommend]
impl DeviceValue for usize {
    fn form() -> Form {
        u32::form()
    }

    #[inline]
    fn encode(&self, words: &mut Words) -> Result<(), TooLarge> {
        // `usize::MAX` stands for "none" or "no limit", and keeps that meaning as `u32::MAX`.
        if u32::try_from(*self).is_err()
            && *self != Self::MAX
            && let Some(value) = NonZeroUsize::new(*self)
        {
            return Err(TooLarge(value));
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
    fn form() -> Form {
        Form::Array(Box::new(T::form()), N)
    }

    fn encode(&self, words: &mut Words) -> Result<(), TooLarge> {
        self.iter().try_for_each(|item| item.encode(words))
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
            fn form() -> Form {
                Form::Tuple(vec![$($member::form()),*])
            }

            fn encode(&self, _words: &mut Words) -> Result<(), TooLarge> {
                $(self.$index.encode(_words)?;)*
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
    fn form() -> Form {
        i32::form()
    }

    fn encode(&self, words: &mut Words) -> Result<(), TooLarge> {
        (*self as i32).encode(words)
    }

    fn __decode(words: &mut Unread<'_>) -> Option<Self> {
        Some(i32::__decode(words)?.cmp(&0))
    }
}

/// The type of a constant: a value, or a reference to an array or a slice.
#[diagnostic::on_unimplemented(
    message = "a constant of type `{Self}` can't reach a device",
    label = "expected a number, a `bool`, or a tuple, an array or a slice of them",
    note = "for your own type, add `#[derive(DeviceValue)]`"
)]
pub trait Captured {
    /// The value, under the name that a body has for it.
    fn capture(&self, name: &'static str) -> Constant;
}

#[diagnostic::do_not_recommend]
impl<T: DeviceValue> Captured for T {
    fn capture(&self, name: &'static str) -> Constant {
        owned(self, name)
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceValue> Captured for &[T] {
    fn capture(&self, name: &'static str) -> Constant {
        let mut words = Words::new();
        let encoded = self.iter().try_for_each(|item| item.encode(&mut words));
        Constant {
            name,
            form: Form::Array(Box::new(T::form()), self.len()),
            words,
            too_large: encoded.err(),
            is_reference: true,
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceValue, const N: usize> Captured for &[T; N] {
    fn capture(&self, name: &'static str) -> Constant {
        self.as_slice().capture(name)
    }
}

/// Captures a constant that a body mentions.
pub fn constant<T: Captured>(value: &T, name: &'static str) -> Constant {
    value.capture(name)
}

fn owned<T: DeviceValue>(value: &T, name: &'static str) -> Constant {
    let mut words = Words::new();
    let too_large = value.encode(&mut words).err();
    Constant {
        is_reference: false,
        name,
        form: T::form(),
        words,
        too_large,
    }
}
