//! A misspelt marker

use tensor_core::prelude::*;

#[kernel]
fn clear<N>(#[eahc] y: &mut Tensor<f32, (N,)>) {
    //~ at eahc
    //~ says did you mean `each`?
    //~ mend eahc => each
    y.write(0.0);
}

fn main() {}
