//! A helper that calls itself

use tensor_core::prelude::*;

#[device_fn]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
    //~ at factorial
    //~ says `factorial` calls itself
    //~ mend if n == 0 { 1 } else { n * factorial(n - 1) } => let mut product = 1; for k in 1..=n { product *= k; } product
}

fn main() {}
