//! An op on a tensor of structs

use tensor_core::prelude::*;

#[derive(Clone, Copy, DeviceValue)]
struct Body {
    mass: f32,
}

fn run(x: &Tensor<Body, (usize,)>) -> tensor_core::Result<()> {
    //~ mend Body => f32
    ops::exp(x).map(drop)
    //~ at x
    //~ says take numbers
}

fn main() {}
