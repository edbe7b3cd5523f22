//! A const parameter as a dimension

use tensor_core::prelude::*;

#[kernel]
fn clear<const N: usize>(#[each] y: &mut Tensor<f32, (N,)>) {
    //~ at const
    //~ says declare it as plain `N`
    //~ says `Fixed<N>`
    //~ mend const N: usize => N
    y.write(0.0);
}

fn main() {}
