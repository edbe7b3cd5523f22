//! A tensor that is dropped while a recording uses it

use tensor_core::Recording;
use tensor_core::prelude::*;

fn run(device: &Device, x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    let mut squares = Recording::new(device, (), |(), ()| ops::mul(&x, &x));
    drop(x);
    //~ at x
    //~ says because it is borrowed
    //~ mend drop(x) => x.len()
    squares.replay(()).map(drop)
}

fn main() {}
