//! An unmarked `impl` of a trait for both sides

use tensor_core::prelude::*;

#[device_fn(host)]
trait Area {
    fn area(&self) -> f32;
}

struct Square(f32);

impl Area for Square {
    //~ at impl Area for Square
    //~ says device_fn_host_on_both_trait_and_impl
    //~ mend impl Area => #[device_fn(host)] impl Area
    fn area(&self) -> f32 {
        self.0 * self.0
    }
}

fn main() {}
