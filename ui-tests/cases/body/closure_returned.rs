//! Returning a closure

use tensor_core::prelude::*;

#[device_fn]
fn scaler(factor: f32) -> impl Fn(f32) -> f32 {
    //~ at impl
    //~ says a closure can be passed, but not returned
    //~ mend ) -> impl Fn(f32) -> f32 => , x: f32) -> f32
    move |x: f32| x * factor
    //~ mend move |x: f32| =>
}

fn main() {}
