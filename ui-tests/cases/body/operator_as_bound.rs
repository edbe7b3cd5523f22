//! An operator's trait as a bound

use tensor_core::prelude::*;

#[device_fn]
fn double<T: Copy + std::ops::Add<Output = T>>(x: T) -> T {
    //~ mend Copy + std::ops::Add<Output = T> => Number
    x + x
    //~ at x + x
    //~ says needs the bound `Float` or `Number`
}

fn main() {}
