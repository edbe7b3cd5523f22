//! A heap type

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let mut values = Vec::new();
    //~ at Vec
    //~ says kernels have no heap, and so no `Vec`
    //~ mend Vec::new() => [0.0; 1]
    values.push(x[y.index()]);
    //~ mend .push(x[y.index()]) => [0] = x[y.index()]
    y.write(values[0]);
}

fn main() {}
