//! Collecting an iterator

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let all: [f32; 4] = (0..4).map(|i| x[i]).collect();
    //~ at collect
    //~ says kernels don't support `collect`
    //~ mend (0..4).map(|i| x[i]).collect() => std::array::from_fn(|i| x[i])
    y.write(all[0]);
}

fn main() {}
