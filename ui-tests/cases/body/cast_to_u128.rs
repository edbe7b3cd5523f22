//! A cast to a type that kernels lack

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<u32, (N,)>, #[each] y: &mut Tensor<u64, (N,)>) {
    y.write(x[y.index()] as u128);
    //~ at u128
    //~ says kernels have no `u128`
    //~ mend u128 => u64
}

fn main() {}
