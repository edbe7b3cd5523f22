//! Another language's atomic

use tensor_core::prelude::*;

#[kernel]
fn total<N>(#[each] x: &Tensor<f32, (N,)>, #[scatter] sum: &mut Tensor<f32, (usize,)>) {
    sum.atomic_add(0, x.read());
    //~ at atomic_add
    //~ says fetch_add(index, value)
    //~ mend atomic_add => fetch_add
}

fn main() {}
