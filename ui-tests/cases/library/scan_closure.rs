//! A closure as the operation of a scan

use tensor_core::prelude::*;

fn run(
    x: Tensor<f32, (usize,)>,
) -> tensor_core::Result<()> {
    ops::scan(&x, Axis::<0>, |a: f32, b: f32| a + b)?.to_vec()?;
    //~ at |a: f32, b: f32| a + b
    //~ says a closure can't reach a device
    //~ mend scan(&x, Axis::<0>, |a: f32, b: f32| a + b) => cumsum(&x, Axis::<0>)
    Ok(())
}

fn main() {}
