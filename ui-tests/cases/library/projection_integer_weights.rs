//! Integers in place of quantised weights

use tensor_core::prelude::*;

dims!(Hidden, Inner);

fn run(x: Tensor<f32, (Hidden,)>, up: Tensor<i8, (Inner, Hidden)>) {
    //~ mend i8 => f16
    let _ = ops::project(&x, &up);
    //~ at ops::project
    //~ says can't be the weights of a projection
}

fn main() {}
