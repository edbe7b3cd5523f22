//! The host's constants, as a body captures them.

use super::value::{DeviceValue, Form, TooLarge, Words};

/// A value with its structure.
#[allow(clippy::large_enum_variant, reason = "nearly all are the large one")]
pub enum Constant {
    /// One without references.
    Value(Form, Words),
    /// A reference to another.
    Reference(Box<Constant>),
    /// An array or a slice whose items hold references.
    Array(Vec<Constant>),
    /// A tuple that holds references.
    Tuple(Vec<Constant>),
    /// Why a kernel can't have it, and how to mend that.
    Refused(String, &'static str),
}

/// The type of a constant: a value, text, a reference to an array or a slice, or a table of those.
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
        encoded(std::slice::from_ref(self), T::__form(), name)
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceValue> Captured for &[T] {
    fn capture(&self, name: &'static str) -> Constant {
        let form = Form::Array(Box::new(T::__form()), self.len());
        Constant::Reference(Box::new(encoded(self, form, name)))
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceValue, const N: usize> Captured for &[T; N] {
    fn capture(&self, name: &'static str) -> Constant {
        self.as_slice().capture(name)
    }
}

#[diagnostic::do_not_recommend]
impl Captured for &str {
    fn capture(&self, name: &'static str) -> Constant {
        if self.is_ascii() {
            return self.as_bytes().capture(name);
        }
        Constant::Refused(
            format!("the text {self:?} is not ASCII"),
            "make a constant of its bytes, or an array of its `char`s",
        )
    }
}

/// Tables of each kind of reference, alone or paired with a value.
macro_rules! tables {
    ($([$($generics:tt)*] $reference:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<V: DeviceValue, $($generics)*> Captured for ($reference, V) {
            fn capture(&self, name: &'static str) -> Constant {
                Constant::Tuple(vec![self.0.capture(name), self.1.capture(name)])
            }
        }
        tables!(@of [$($generics)*] $reference);
        tables!(@of [V: DeviceValue, $($generics)*] ($reference, V));
    )*};
    (@of [$($generics:tt)*] $item:ty) => {
        #[diagnostic::do_not_recommend]
        impl<const LEN: usize, $($generics)*> Captured for [$item; LEN] {
            fn capture(&self, name: &'static str) -> Constant {
                table(self, name)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Captured for &[$item] {
            fn capture(&self, name: &'static str) -> Constant {
                Constant::Reference(Box::new(table(self, name)))
            }
        }
    };
}

tables! {
    [] &str;
    [T: DeviceValue] &[T];
    [T: DeviceValue, const N: usize] &[T; N];
}

/// Captures a constant that a body mentions.
pub fn constant<T: Captured>(value: &T, name: &'static str) -> Constant {
    value.capture(name)
}

fn table<T: Captured>(items: &[T], name: &'static str) -> Constant {
    Constant::Array(items.iter().map(|item| item.capture(name)).collect())
}

/// `items`, which together have this form.
fn encoded<T: DeviceValue>(items: &[T], form: Form, name: &'static str) -> Constant {
    let mut words = Words::new();
    match items.iter().try_for_each(|item| item.__encode(&mut words)) {
        Ok(()) => Constant::Value(form, words),
        Err(excess) => {
            let part = form.path_to(words.len());
            Constant::Refused(format!("`{name}{part}` {excess}"), TooLarge::FIX)
        }
    }
}
