//! Arithmetic on an unbounded element type

use tensor_core::prelude::*;

#[kernel]
fn square<F, N>(#[each] y: &mut Tensor<F, (N,)>) {
    //~ mend <F, => <F: Float,
    y.write(y.read() * y.read());
    //~ at y.read()
    //~ says no arithmetic on `F`
    //~ says needs the bound `Float`
}

fn main() {}
