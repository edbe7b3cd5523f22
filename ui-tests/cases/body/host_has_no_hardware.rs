//! Hardware in a function for both sides

use tensor_core::prelude::*;

#[device_fn(host)]
//~ mend (host) =>
fn seed(step: u32) -> u32 {
    step * 64 + local_id()
    //~ at local_id
    //~ says the host has no `local_id`
}

fn main() {}
