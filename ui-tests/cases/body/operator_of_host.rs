//! An operator that only the host has

use tensor_core::prelude::*;

#[derive(Clone, Copy)]
struct Meters(f32);

impl std::ops::Add for Meters {
    //~ mend impl => #[device_fn(host)] impl
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let length = Meters(x[y.index()]);
    y.write((length + length).0);
    //~ at length +
    //~ says no arithmetic on `Meters`
    //~ says `#[device_fn]` on its `impl`
}

fn main() {}
