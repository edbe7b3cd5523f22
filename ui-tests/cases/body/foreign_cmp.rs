//! `std`'s `max`

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(std::cmp::max(x[y.index()], 0.0));
    //~ at std
    //~ says `a.max(b)`
    //~ mend std::cmp::max(x[y.index()], 0.0) => x[y.index()].max(0.0)
}

fn main() {}
