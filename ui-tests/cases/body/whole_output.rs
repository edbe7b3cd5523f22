//! Arithmetic on a whole output

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()] + *y);
    //~ at *y
    //~ says `y.read()`
    //~ mend *y => y.read()
}

fn main() {}
