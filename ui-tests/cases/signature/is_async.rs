//! An `async` kernel

use tensor_core::prelude::*;

#[kernel]
async fn clear<N>(#[each] y: &mut Tensor<f32, (N,)>) {
    //~ at async
    //~ says a kernel can't be `async`
    //~ mend async fn => fn
    y.write(0.0);
}

fn main() {}
