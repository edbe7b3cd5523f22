//! How a body finds the methods of `FloatExt`, without hiding a user's own of the same name.
//!
//! Method lookup tries `&mut self` last. So the macro calls the method on a temporary, with a
//! trait in scope that takes that, and any other method wins.

use super::{Unchanged, unreached};
use crate::lang::Item;

/// Stands for a method's receiver.
pub fn receiver<T>(_: &T) -> Receiver<T> {
    unreached()
}

/// Method lookup tries a reference to a number or a line first, and any other type after it.
pub struct Receiver<T>(Unchanged<T>);

impl<T: Item> Receiver<&T> {
    pub fn get(&self) -> T {
        unreached()
    }
}

impl<T> std::ops::Deref for Receiver<T> {
    type Target = Unchanged<T>;

    fn deref(&self) -> &Unchanged<T> {
        &self.0
    }
}

/// A trait for each method, under the method's name.
#[allow(non_camel_case_types)]
pub mod extensions {
    use crate::element::Float;
    use crate::lang::{Call, Line};

    macro_rules! traits {
        ($($(#[$doc:meta])* $variant:ident $name:ident($($argument:ident)?) = $host:expr;)*) => {$(
            pub trait $name: Sized {
                fn $name(&mut self $(, $argument: Self)?) -> Call<Self> {
                    $(let _ = $argument;)?
                    Call::NEW
                }
            }

            impl<F: Float> $name for F {}
            impl<F: Float, const L: usize> $name for Line<F, L> {}
        )*};
    }
    tensor_core_macros::with_functions!(traits, host, FloatExt);
}
