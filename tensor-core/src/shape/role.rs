//! Roles, which tell tensors of one shape apart.

use std::fmt;

use super::Declared;

/// What a tensor is for. Declare roles with [`roles!`](crate::roles).
///
/// A role belongs to the value: it is set once, by `with_role` or by the op that makes the tensor.
///
/// ```
/// use tensor_core::prelude::*;
///
/// roles!(Logits);
/// assert_eq!(Logits::NAME, "Logits");
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a role",
    label = "declare it with `roles!({Self})`, or bound a type parameter with `Role`"
)]
pub trait Role: Declared + Copy + Default + fmt::Debug + Send + Sync + 'static {
    /// The role's name.
    const NAME: &'static str;
}

/// Declares roles. Each may have a visibility and attributes.
///
/// ```
/// use tensor_core::prelude::*;
///
/// roles!(Logits, pub Labels);
/// let labels: Tensor<f32, (usize,), Labels> = Tensor::zeros(&Device::cpu(), (4,))?.with_role(Labels);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[macro_export]
macro_rules! roles {
    ($($(#[$attribute:meta])* $vis:vis $name:ident),* $(,)?) => {
        $($crate::__private::role!($crate, $(#[$attribute])* $vis $name);)*
    };
}

/// The role of a tensor that has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Plain;

#[diagnostic::do_not_recommend]
impl Role for Plain {
    const NAME: &'static str = "Plain";
}
