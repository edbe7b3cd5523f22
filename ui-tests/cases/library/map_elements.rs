//! A function of other elements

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

fn run(a: Tensor<f32, (usize,)>, b: Tensor<u8, (usize,)>) -> tensor_core::Result<()> {
    ops::map((&a, &b), Product)?;
    //~ at Product
    //~ says can't apply this to elements of type `(f32, u8)`
    //~ mend &b => &b.cast::<f32>()?
    Ok(())
}

fn main() {}
