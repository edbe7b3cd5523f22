//! Host values that can enter a kernel, as arguments or as constants.

use smallvec::SmallVec;

use crate::element::{Element, ElementType};

/// The words that a launch passes to its kernel.
pub type Words = SmallVec<[u32; 64]>;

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

/// A value with its structure.
pub struct Constant {
    pub(crate) form: Form,
    pub(crate) words: Words,
}

/// A type that can be a kernel's scalar argument, a constant, or the item of a `Shared` array.
///
/// Elements, and tuples and arrays of them, are. Derive it for your own structs and for enums
/// without fields. A struct that is only ever a local variable needs no derive.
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
    note = "numbers are f32, f16, bf16, i32, u32, i8 and u8; for your own type, add `#[derive(DeviceValue)]`"
)]
pub trait DeviceValue {
    #[doc(hidden)]
    fn form() -> Form;
    #[doc(hidden)]
    fn encode(&self, words: &mut Words);
}

#[diagnostic::do_not_recommend]
impl<T: Element> DeviceValue for T {
    fn form() -> Form {
        Form::Scalar(T::TYPE)
    }

    #[inline]
    fn encode(&self, words: &mut Words) {
        words.push(self.to_register());
    }
}

/// In a kernel `usize` is `u32`; a larger value saturates.
#[diagnostic::do_not_recommend]
impl DeviceValue for usize {
    fn form() -> Form {
        u32::form()
    }

    fn encode(&self, words: &mut Words) {
        words.push(u32::try_from(*self).unwrap_or(u32::MAX));
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceValue, const N: usize> DeviceValue for [T; N] {
    fn form() -> Form {
        Form::Array(Box::new(T::form()), N)
    }

    fn encode(&self, words: &mut Words) {
        self.iter().for_each(|item| item.encode(words));
    }
}

macro_rules! tuples {
    ($($($member:ident $index:tt)*;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($member: DeviceValue),*> DeviceValue for ($($member,)*) {
            fn form() -> Form {
                Form::Tuple(vec![$($member::form()),*])
            }

            fn encode(&self, _words: &mut Words) {
                $(self.$index.encode(_words);)*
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

/// Captures a constant that a body mentions.
pub fn constant<T: DeviceValue>(value: &T) -> Constant {
    let mut words = Words::new();
    value.encode(&mut words);
    Constant {
        form: T::form(),
        words,
    }
}
