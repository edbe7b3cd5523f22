//! Numbers where a kernel takes structs

use tensor_core::prelude::*;

#[derive(Clone, Copy, DeviceValue)]
struct Body {
    mass: f32,
}

#[kernel]
fn grow<N>(#[each] bodies: &mut Tensor<Body, (N,)>) {
    bodies.write(Body { mass: bodies.read().mass * 2.0 });
}

fn run(bodies: &mut Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    //~ mend f32 => Body
    grow::launch(bodies)
    //~ at bodies
    //~ says must hold `Body`, but holds `f32`
}

fn main() {}
