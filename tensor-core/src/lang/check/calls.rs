//! Calls, and the result of a `#[device_fn]`.

use std::{iter, option, slice, str};

use super::{Generates, Probe, unreached};
use crate::element::Element;
use crate::lang::hidden::{self, Body, Findings, Helper, Library, Method, No, Source, Typed};
use crate::lang::{Call, Steps};

#[diagnostic::on_unimplemented(
    message = "kernels can't call this function",
    label = "this runs on the host",
    note = "if it is your own, mark it `#[device_fn]`; maths is in methods such as `a.max(b)`, listed in docs/language.md"
)]
pub trait RunsOnDevice {
    type Output;
    type Finding;
    type Waits;
    type Varies;
}

/// As [`RunsOnDevice`], for a name that the compiler knows from `std`.
#[diagnostic::on_unimplemented(
    message = "kernels can't call this function",
    label = "it gives `{Self}`, which kernels don't have",
    note = "if it is your own, mark it `#[device_fn]`; docs/language.md lists what is built in"
)]
pub trait BuiltIn {
    type Output;
    type Finding;
    type Waits;
    type Varies;
}

macro_rules! results {
    ($($class:ident for [$($generics:tt)*] $ty:ty => $output:ty, $finding:ty, $waits:ty, $varies:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $class for $ty {
            type Output = $output;
            type Finding = $finding;
            type Waits = $waits;
            type Varies = $varies;
        }
    )*};
}

results! {
    RunsOnDevice for [T, F, W, V] Call<T, F, W, V> => T, F, W, V;
    RunsOnDevice for [T] iter::Empty<T> => Steps<T>, Library, No, No;
    RunsOnDevice for [T] iter::Once<T> => Steps<T>, Generates, No, No;
    RunsOnDevice for [T] iter::Repeat<T> => Steps<T>, Generates, No, No;
    RunsOnDevice for [T] iter::RepeatN<T> => Steps<T>, Generates, No, No;
    RunsOnDevice for [T, F: FnMut() -> T] iter::RepeatWith<F> => Steps<T>, Generates, No, No;
    RunsOnDevice for [T, F: FnMut() -> Option<T>] iter::FromFn<F> => Steps<T>, Generates, No, No;
    RunsOnDevice for [T, F] iter::Successors<T, F> => Steps<T>, Generates, No, No;
    RunsOnDevice for [A: Iterator, B: Iterator] iter::Zip<A, B> => Steps<(A::Item, B::Item)>, Generates, No, No;
    BuiltIn for [T, F, W, V] Call<T, F, W, V> => T, F, W, V;
    BuiltIn for [T: Element] T => T, Typed<T>, No, No;
    BuiltIn for [] usize => u32, Typed<u32>, No, No;
    BuiltIn for [] isize => i32, Typed<i32>, No, No;
    BuiltIn for [] char => char, Typed<char>, No, No;
    BuiltIn for [] u128 => u128, Typed<u128>, No, No;
    BuiltIn for [] i128 => i128, Typed<i128>, No, No;
    BuiltIn for ['a, T] option::Iter<'a, T> => Steps<&'a T>, Library, No, No;
    BuiltIn for ['a, T] option::IterMut<'a, T> => Steps<&'a mut T>, Library, No, No;
    BuiltIn for [T] option::IntoIter<T> => Steps<T>, Library, No, No;
    BuiltIn for [] str::Bytes<'_> => Steps<u8>, Library, No, No;
    BuiltIn for [] str::Chars<'_> => Steps<char>, Library, No, No;
    BuiltIn for ['a, T, P: FnMut(&T) -> bool] slice::Split<'a, T, P> => Steps<&'a [T]>, Library, No, No;
    BuiltIn for ['a, T, P] slice::ChunkBy<'a, T, P> => Steps<&'a [T]>, Library, No, No;
    BuiltIn for [] f64 => f64, Typed<f64>, No, No;
    BuiltIn for [] (f64, f64) => Self, Method, No, No;
    BuiltIn for [T: Element, U: Element] (T, U) => Self, Method, No, No;
    BuiltIn for [] () => Self, Library, No, No;
    BuiltIn for [] std::cmp::Ordering => Self, Library, No, No;
    BuiltIn for [] Result<usize, usize> => Result<u32, u32>, Library, No, No;
    BuiltIn for [T: Element, E] Result<T, E> => Self, Library<T>, No, No;
    BuiltIn for [T] Option<T> => Self, Library, No, No;
    BuiltIn for [T, const N: usize] [T; N] => Self, Library, No, No;
    BuiltIn for [T] &[T] => Self, Library, No, No;
    BuiltIn for [T] &mut [T] => Self, Library, No, No;
    BuiltIn for [T] (&mut [T], &mut T, &mut [T]) => Self, Library, No, No;
    BuiltIn for [T] (&[T], &[T]) => Self, Library, No, No;
    BuiltIn for [T] (&mut [T], &mut [T]) => Self, Library, No, No;
    BuiltIn for [T, const N: usize] std::array::IntoIter<T, N> => Steps<T>, Library, No, No;
    BuiltIn for ['a, T] slice::Iter<'a, T> => Steps<&'a T>, Library, No, No;
    BuiltIn for ['a, T] slice::IterMut<'a, T> => Steps<&'a mut T>, Library, No, No;
    BuiltIn for ['a, T] slice::Windows<'a, T> => Steps<&'a [T]>, Library, No, No;
    BuiltIn for ['a, T] slice::Chunks<'a, T> => Steps<&'a [T]>, Library, No, No;
    BuiltIn for ['a, T] slice::ChunksExact<'a, T> => Steps<&'a [T]>, Library, No, No;
    BuiltIn for ['a, T] slice::ChunksMut<'a, T> => Steps<&'a mut [T]>, Library, No, No;
    BuiltIn for ['a, T] slice::ChunksExactMut<'a, T> => Steps<&'a mut [T]>, Library, No, No;
}

// Results are type parameters, since a projection that fails in a signature is a second error.
pub fn call<R: RunsOnDevice<Output = T, Finding = F, Waits = W, Varies = V>, T, F, W, V>(
    _: R,
    _: Probe<F, W, V>,
) -> T {
    unreached()
}

pub fn call_built_in<R: BuiltIn<Output = T, Finding = F, Waits = W, Varies = V>, T, F, W, V>(
    _: R,
    _: Probe<F, W, V>,
) -> T {
    unreached()
}

/// What no kernel is.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is a kernel, so it can't be called as a function",
    label = "add `::launch` after its name",
    note = "code that kernels call is a `#[device_fn]`"
)]
pub trait Function<'a> {}

/// The findings of a `#[device_fn]`, under the name that shows when host code calls one.
pub trait NeedsDeviceFnHost: Findings {}

impl<T: Findings> NeedsDeviceFnHost for T {}

/// What a `#[device_fn]` returns: its source and findings, and the effects of its body.
pub fn helper<T, S, P, W, V>(
    _source: S,
    _probes: P,
    _waits: W,
    _varies: V,
) -> Call<T, Helper<S, P>, W, V> {
    Call::NEW
}

/// A kernel's body.
pub fn kernel_body<S: Source, P: Findings>(_source: S, _probes: P) -> Body {
    hidden::body::<S, P>()
}

/// Checks an argument of `println!`.
pub fn print<T: crate::lang::DeviceValue>(_: &T) {}
