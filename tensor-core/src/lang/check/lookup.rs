//! How a body finds the methods of `FloatExt` and `Bf16Ext`, without hiding a user's own of the same name.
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
    use crate::element::{Real, bf16};
    use crate::lang::{Call, Line};

    macro_rules! method {
        ($name:ident($($argument:ident: $ty:ty),*) -> $result:ty) => {
            pub trait $name: Sized {
                fn $name(&mut self $(, $argument: $ty)*) -> Call<$result> {
                    $(let _ = $argument;)*
                    Call::NEW
                }
            }
        };
    }

    macro_rules! of_floats {
        ($($(#[$doc:meta])* $variant:ident $name:ident($($argument:ident)?) = $host:expr;)*) => {$(
            method!($name($($argument: Self)?) -> Self);
            impl<F: Real> $name for F {}
            impl<F: Real, const L: usize> $name for Line<F, L> {}
        )*};
    }
    tensor_core_macros::with_functions!(of_floats, host, FloatExt);

    macro_rules! of_bf16 {
        ($($(#[$doc:meta])* $variant:ident $name:ident($($argument:ident)?) = $host:expr;)*) => {
            of_bf16! { @ $($name($($argument: Self)?) -> Self;)* }
        };
        (@ $($name:ident $params:tt -> $result:ty;)*) => {$(
            method!($name $params -> $result);
            impl $name for bf16 {}
        )*};
    }
    tensor_core_macros::with_functions!(of_bf16, host, Float);
    of_bf16! { @
        abs() -> Self;
        mul_add(factor: Self, addend: Self) -> Self;
        powi(exponent: i32) -> Self;
        sin_cos() -> (Self, Self);
    }
}
