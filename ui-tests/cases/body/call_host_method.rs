//! Calling a method of the host

use tensor_core::prelude::*;

struct Meters(f32);

impl Meters {
    //~ mend impl => #[device_fn(host)] impl
    fn feet(&self) -> f32 {
        self.0 * 3.28
    }
}

#[device_fn]
fn height(length: Meters) -> f32 {
    length.feet()
    //~ at feet
    //~ says kernels can't call this method
}

fn main() {}
