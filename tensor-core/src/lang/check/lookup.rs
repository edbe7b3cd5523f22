//! How a body finds the methods of `FloatExt`, `Bf16Ext` and memory, without hiding a user's own of the
//! same name.
//!
//! Method lookup tries `&mut self` last. So the macro calls the method on a temporary, with a
//! trait in scope that takes that, and any other method wins.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::{ArrayIndex, Unchanged, unreached};
use crate::lang::hidden::{Library, Varying};
use crate::lang::memory::Held;
use crate::lang::{Call, Item, SharedSlice, Steps};
use crate::shape::Dim;
use crate::tensor::Tensor;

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

impl<T> Deref for Receiver<T> {
    type Target = Unchanged<T>;

    fn deref(&self) -> &Unchanged<T> {
        &self.0
    }
}

/// An input of one axis. Only bodies have this in scope.
pub trait Vector<E> {
    fn iter(&self) -> Call<Steps<&E>, Library> {
        Call::NEW
    }
}

impl<E: Held, D: Dim, R> Vector<E> for Tensor<E, (D,), R> {}

/// Method lookup falls through to this from a [`SharedSlice`].
pub struct SharedItems<T>(PhantomData<T>);

impl<T> SharedItems<T> {
    pub fn get(&self, _: impl ArrayIndex) -> Varying<Option<&T>, Library> {
        Call::NEW
    }

    pub fn iter(&self) -> Varying<Steps<&T>, Library> {
        Call::NEW
    }

    pub fn iter_mut(&mut self) -> Varying<Steps<&mut T>, Library> {
        Call::NEW
    }
}

#[doc(hidden)]
impl<T> Deref for SharedSlice<T> {
    type Target = SharedItems<T>;

    fn deref(&self) -> &SharedItems<T> {
        unreached()
    }
}

#[doc(hidden)]
impl<T> DerefMut for SharedSlice<T> {
    fn deref_mut(&mut self) -> &mut SharedItems<T> {
        unreached()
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
