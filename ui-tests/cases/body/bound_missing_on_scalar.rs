//! An unbounded element type that a scalar shares

use tensor_core::prelude::*;

#[kernel]
fn scale<F, N>(factor: F, #[each] y: &mut Tensor<F, (N,)>) {
    //~ mend <F, N> => <F: Float, N>
    y.write(factor * y.read());
    //~ at factor
    //~ says needs the bound `Float`
}

fn main() {}
