//! Helpers that call each other

use tensor_core::prelude::*;

#[device_fn]
fn is_even(n: u32) -> bool {
    n == 0 || is_odd(n - 1)
    //~ at is_odd
    //~ says `is_even` calls itself through `is_odd`
    //~ mend n == 0 || is_odd(n - 1) => n % 2 == 0
}

#[device_fn]
fn is_odd(n: u32) -> bool {
    n != 0 && is_even(n - 1)
}

fn main() {}
