//! A closure for `map`

use tensor_core::prelude::*;

#[derive(Clone, Copy, DeviceValue)]
struct Product;

#[device_fn]
impl ops::Elementwise<(f32, f32)> for Product {
    type Output = f32;

    fn apply(self, (a, b): (f32, f32)) -> f32 {
        a * b
    }
}

fn run(a: Tensor<f32, (usize,)>, b: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    ops::map((&a, &b), |(a, b): (f32, f32)| a * b)?;
    //~ at |(a
    //~ says a closure can't reach a device
    //~ mend |(a, b): (f32, f32)| a * b => Product
    Ok(())
}

fn main() {}
