//! A tensor of structs without their derive

use tensor_core::prelude::*;

#[derive(Clone, Copy, Debug)]
//~ mend Debug => DeviceValue
struct Body {
    mass: f32,
}

#[kernel]
fn weigh<N>(bodies: &Tensor<Body, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    //~ at Body
    //~ says a type with `#[derive(DeviceValue)]`
    y.write(bodies[y.index()].mass);
}

fn main() {}
