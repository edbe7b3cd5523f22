//! Dividing by an extent

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()] / N);
    //~ at /
    //~ says can't combine `f32` with `u32`
    //~ mend N => N as f32
}

fn main() {}
