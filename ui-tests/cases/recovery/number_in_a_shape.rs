//! A number in a signature's shape, which rustc's parser meets first

use tensor_core::prelude::*;

#[kernel]
fn clear<N>(#[each] y: &mut Tensor<f32, (N, 64)>) {
    //~ at 64
    //~ says expected type
    //~ at 64
    //~ says `&Tensor<f32, (M, Fixed<64>)>`
    //~ mend 64 => Fixed<64>
    y.write(0.0);
}

fn main() {}
