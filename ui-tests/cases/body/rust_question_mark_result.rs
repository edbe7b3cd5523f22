//! `?` in a helper that returns a number

use tensor_core::prelude::*;

#[device_fn]
fn before(n: u32) -> u32 {
    n.checked_sub(1)?
    //~ at ?
    //~ says can't leave a function that returns `u32`
    //~ mend ? => .unwrap_or(0)
}

fn main() {}
