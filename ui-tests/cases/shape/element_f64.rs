//! An element type that no device stores

use tensor_core::prelude::*;

fn run(device: &Device) -> tensor_core::Result<()> {
    Tensor::from_slice(device, (2,), &[1.0f64, 2.0])?;
    //~ at &[
    //~ says devices can't store `f64`
    //~ mend f64 => f32
    Ok(())
}

fn main() {}
