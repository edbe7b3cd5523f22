//! A method of a literal

use tensor_core::prelude::*;

#[kernel]
fn scale<N>(#[each] y: &mut Tensor<f32, (N,)>) {
    y.write(y.read() / 2.0.sqrt());
    //~ at 2.0
    //~ says `2.0f32`
    //~ mend 2.0 => 2.0f32
}

fn main() {}
