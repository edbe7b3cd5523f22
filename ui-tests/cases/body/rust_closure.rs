//! A closure

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let half = |value: f32| value / 2.0;
    //~ at |value
    //~ says kernels don't support closures
    //~ mend let half = |value: f32| value / 2.0; =>
    y.write(half(x[y.index()]));
    //~ mend half(x[y.index()]) => x[y.index()] / 2.0
}

fn main() {}
