//! A return type

use tensor_core::prelude::*;

#[kernel]
fn clear<N>(#[each] y: &mut Tensor<f32, (N,)>) -> f32 {
    //~ at f32 {
    //~ says a kernel returns nothing
    //~ mend -> f32 { => {
    y.write(0.0);
    0.0
    //~ mend 0.0 =>
}

fn main() {}
