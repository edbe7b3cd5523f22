//! A cast to a type that kernels lack

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()] as f64);
    //~ at f64
    //~ says kernels have no `f64`
    //~ mend f64 => f32
}

fn main() {}
