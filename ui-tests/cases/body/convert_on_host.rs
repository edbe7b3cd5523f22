//! A conversion that only the host has

use tensor_core::prelude::*;

struct Meters(f32);

impl From<f32> for Meters {
    //~ mend impl => #[device_fn(host)] impl
    fn from(length: f32) -> Self {
        Self(length)
    }
}

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let length: Meters = x[y.index()].into();
    //~ at x[
    //~ says can't make a `Meters` of a `f32`
    y.write(length.0);
}

fn main() {}
