//! A value in place of a write

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    2.0 * x[y.index()]
    //~ at 2.0
    //~ says a kernel returns nothing
    //~ says `y.write(value);`
    //~ mend 2.0 * x[y.index()] => y.write(2.0 * x[y.index()]);
}

fn main() {}
