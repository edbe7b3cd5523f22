//! A `#[device_fn]` called from host code

use tensor_core::prelude::*;

#[device_fn]
//~ mend #[device_fn] =>
fn squared(x: f32) -> f32 {
    x * x
}

fn main() {
    let nine: f32 = squared(3.0);
    //~ at squared
    //~ says NeedsDeviceFnHost
    println!("{nine}");
}
