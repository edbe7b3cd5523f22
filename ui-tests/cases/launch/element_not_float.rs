//! Integers where floats are required

use tensor_core::prelude::*;

#[kernel]
fn scale<F: Float, N>(factor: F, x: &Tensor<F, (N,)>, #[each] y: &mut Tensor<F, (N,)>) {
    y.write(factor * x[y.index()]);
}

fn run(x: Tensor<i32, (usize,)>, mut y: Tensor<i32, (usize,)>) -> tensor_core::Result<()> {
    //~ mend i32 => f32
    //~ mend i32 => f32
    scale::launch(2.0, &x, &mut y)
    //~ at &x
    //~ says argument `x` of `scale` must hold floats, but holds `i32`
}

fn main() {}
