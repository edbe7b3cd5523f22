//! A `usize` in a method for both sides

use tensor_core::prelude::*;

struct Point([f32; 3]);

#[device_fn(host)]
impl Point {
    fn along(&self, axis: usize) -> f32 {
        //~ at along
        //~ says can't take a `usize`
        //~ mend usize => u32
        self.0[axis as usize]
    }
}

fn main() {}
