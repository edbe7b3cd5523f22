//! An operator with the wrong type on its right

use tensor_core::prelude::*;

#[derive(Clone, Copy)]
struct Meters(f32);

#[device_fn]
impl std::ops::Add for Meters {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let length = Meters(x[y.index()]);
    y.write((length + x[0]).0);
    //~ at +
    //~ says can't combine `Meters` with `f32`
    //~ mend x[0] => Meters(x[0])
}

fn main() {}
