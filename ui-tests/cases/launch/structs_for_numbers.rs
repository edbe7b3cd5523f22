//! Structs where a kernel takes numbers

use tensor_core::prelude::*;

#[derive(Clone, Copy, DeviceValue)]
struct Body {
    mass: f32,
}

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run(x: &Tensor<Body, (usize,)>, y: &mut Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    //~ mend Body => f32
    copy::launch(x, y)
    //~ at x
    //~ says a `View` of `f32`
}

fn main() {}
