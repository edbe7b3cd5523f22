//! Functions that are passed by name, where a closure is wanted.
//!
//! Method lookup finds out how many parameters one has, and which of them are references.

use std::marker::PhantomData;
use std::ops::Deref;

use super::{BuiltIn, Probe, RunsOnDevice, unreached};

/// A function, about to be tried with the list of parameters that has this number.
pub struct Passed<F, const TRIAL: u8>(PhantomData<F>);

pub fn passed_function<F>(_: F) -> Passed<F, 0> {
    unreached()
}

macro_rules! in_turn {
    ($($trial:literal [$($generic:ident $(: ?$sized:ident)?),*] ($($parameter:ty),*);)*) => {$(
        impl<F: Fn($($parameter),*) -> R, R, $($generic $(: ?$sized)?),*> Closes<(R, $(PhantomData<$generic>),*)> for Passed<F, $trial> {
            type Result = R;
            type Closure<T> = fn($($parameter),*) -> T;
        }

        impl<F> Deref for Passed<F, $trial> {
            type Target = Passed<F, { $trial + 1 }>;

            fn deref(&self) -> &Self::Target {
                unreached()
            }
        }
    )*};
}

in_turn! {
    0 [A: ?Sized] (&A);
    1 [A] (A);
    2 [A: ?Sized, B: ?Sized] (&A, &B);
    3 [A: ?Sized, B] (&A, B);
    4 [A, B: ?Sized] (A, &B);
    5 [A, B] (A, B);
    6 [A: ?Sized, B, C] (&A, B, C);
    7 [A, B: ?Sized, C] (A, &B, C);
    8 [A, B, C: ?Sized] (A, B, &C);
    9 [A, B, C] (A, B, C);
    10 [A, B, C, D] (A, B, C, D);
    11 [] ();
}

/// `Types` are the function's result and its parameters.
pub trait Closes<Types> {
    type Result;
    type Closure<T>;

    /// The closure of a `#[device_fn]`.
    fn own<T, F, W, V>(&self, _: Probe<F, W, V>) -> Self::Closure<T>
    where
        Self::Result: RunsOnDevice<Output = T, Finding = F, Waits = W, Varies = V>,
    {
        unreached()
    }

    /// The closure of a method of numbers.
    fn built_in<T, F, W, V>(&self, _: Probe<F, W, V>) -> Self::Closure<T>
    where
        Self::Result: BuiltIn<Output = T, Finding = F, Waits = W, Varies = V>,
    {
        unreached()
    }
}
