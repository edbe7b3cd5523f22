//! Making a variant without its enum

use tensor_core::prelude::*;

enum Light {
    Lamp(f32),
}

#[device_fn]
fn lamp() -> Light {
    use Light::Lamp;
    //~ mend use Light::Lamp; =>
    Lamp(1.0)
    //~ at Lamp
    //~ says `Lamp` is a variant
    //~ mend Lamp => Light::Lamp
}

fn main() {}
