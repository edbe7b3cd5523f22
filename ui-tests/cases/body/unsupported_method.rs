//! A method of `std` that kernels lack

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let all = [x[0], x[1]];
    y.write(all.to_vec()[0]);
    //~ at to_vec
    //~ says kernels can't call this method
    //~ mend .to_vec() =>
}

fn main() {}
