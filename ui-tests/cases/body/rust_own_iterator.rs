//! An iterator of one's own

use tensor_core::prelude::*;

struct Countdown(u32);

#[device_fn]
impl Iterator for Countdown {
    //~ at Iterator
    //~ says loop with `while let`
    //~ mend Iterator for =>
    type Item = u32;
    //~ mend type Item = u32; =>
    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }
}

fn main() {}
