//! An iterator's adaptor

use tensor_core::prelude::*;

struct Taps([f32; 2]);

#[device_fn]
fn gain(taps: Taps) -> f32 {
    taps.0.iter().sum()
    //~ at sum
    //~ says kernels don't support `sum`; write a `for` loop
    //~ mend .iter().sum() => [0] + taps.0[1]
}

fn main() {}
