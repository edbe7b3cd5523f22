//! Two element types in one operation

use tensor_core::prelude::*;

#[kernel]
fn add<N>(x: &Tensor<i32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(y.read() + x[y.index()]);
    //~ at +
    //~ says can't combine `f32` with `i32`
    //~ says `as`
    //~ mend ()] => ()] as f32
}

fn main() {}
