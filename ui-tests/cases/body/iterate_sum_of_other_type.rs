//! A sum of another type than its items

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[0] / (1..N).sum::<f32>());
    //~ at sum
    //~ says items of type `u32` don't come to a `f32`
    //~ mend (1..N) => (1..N).map(|n| n as f32)
}

fn main() {}
