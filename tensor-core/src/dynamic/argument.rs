//! One named argument of a launch.

use std::fmt;

use super::{TensorRef, single};
use crate::lang::DeviceValue;
use crate::lang::value::{Form, TooLarge, Words};
use crate::launch::Encode;

/// A tensor, a scalar or a shape, for the kernel parameter of its name.
///
/// ```
/// use tensor_core::dynamic::{Argument, TensorRef};
/// use tensor_core::prelude::*;
///
/// let x = Tensor::<f32, _>::zeros(&Device::cpu(), (4,))?;
/// let arguments = [TensorRef::new("x", &x).into(), Argument::scalar("step", 2u32), Argument::shape("grid", &[8, 8])];
/// assert_eq!(arguments.map(|argument| argument.name()), ["x", "step", "grid"]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Argument<'a> {
    name: &'a str,
    pub(super) value: Value<'a>,
}

#[derive(Clone, Debug)]
pub(super) enum Value<'a> {
    Scalar(Scalar),
    Shape(&'a [usize]),
    Tensor(TensorRef<'a>),
}

#[derive(Clone, Debug)]
pub(super) struct Scalar {
    pub form: Form,
    words: Words,
    /// Reported by the launch, which can name the kernel.
    outcome: Result<(), TooLarge>,
    /// The same with `f32` for each `f64`, which is the type that a literal gets.
    pub single: Option<Box<Scalar>>,
}

impl<'a> Argument<'a> {
    /// A number, or any other [`DeviceValue`]. An `f64`, such as a literal, also serves for an `f32`.
    pub fn scalar<T: DeviceValue>(name: &'a str, value: T) -> Self {
        let mut words = Words::new();
        let outcome = value.__encode(&mut words);
        let form = T::__form();
        let single = single::narrowed(&form, &words).map(|(form, words)| {
            Box::new(Scalar {
                form,
                words,
                outcome,
                single: None,
            })
        });
        Self {
            name,
            value: Value::Scalar(Scalar {
                form,
                words,
                outcome,
                single,
            }),
        }
    }

    /// The extents of a shape parameter.
    pub fn shape(name: &'a str, extents: &'a [usize]) -> Self {
        Self {
            name,
            value: Value::Shape(extents),
        }
    }

    /// The parameter that it is for.
    pub fn name(&self) -> &'a str {
        self.name
    }
}

impl<'a> From<TensorRef<'a>> for Argument<'a> {
    fn from(tensor: TensorRef<'a>) -> Self {
        Self {
            name: tensor.name(),
            value: Value::Tensor(tensor),
        }
    }
}

impl Encode for Scalar {
    fn append_to(&self, words: &mut Words) -> Result<(), TooLarge> {
        words.extend_from_slice(&self.words);
        self.outcome
    }

    fn structure(&self) -> Form {
        self.form.clone()
    }
}

/// Writes a scalar's structure as a Rust type.
pub(super) struct Spelt<'a>(pub &'a Form);

impl fmt::Display for Spelt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Form::Scalar(element) => write!(f, "{element}"),
            Form::Line(element, lanes) => write!(f, "Line<{element}, {lanes}>"),
            Form::Array(item, length) => write!(f, "[{}; {length}]", Spelt(item)),
            Form::Tuple(parts) => {
                write!(
                    f,
                    "({})",
                    parts
                        .iter()
                        .map(|part| Spelt(part).to_string())
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            Form::Struct(fields) => {
                let fields: Vec<_> = fields
                    .iter()
                    .map(|(name, form)| format!("{name}: {}", Spelt(form)))
                    .collect();
                write!(f, "{{ {} }}", fields.join(", "))
            }
        }
    }
}
