//! Methods that call each other

use tensor_core::prelude::*;

#[derive(Clone, Copy)]
struct Counter(u32);

#[device_fn]
impl Counter {
    fn up(self) -> u32 {
        self.down() + 1
        //~ at down
        //~ says `up` calls itself through `down`
        //~ mend down() => 0
    }

    fn down(self) -> u32 {
        self.up() - 2
    }
}

fn main() {}
