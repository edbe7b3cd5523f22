//! Inputs of `map` that don't broadcast

use tensor_core::prelude::*;

dims!(Batch, Seq);

#[derive(Clone, Copy, DeviceValue)]
struct Product;

#[device_fn]
impl ops::Elementwise<(f32, f32)> for Product {
    type Output = f32;

    fn apply(self, (a, b): (f32, f32)) -> f32 {
        a * b
    }
}

fn run(a: Tensor<f32, (Batch,)>, b: Tensor<f32, (Seq,)>) -> tensor_core::Result<()> {
    ops::map((&a, &b), Product)?;
    //~ at (&a
    //~ says don't broadcast
    //~ mend &b => &b.with_dims::<(Batch,)>()?
    Ok(())
}

fn main() {}
