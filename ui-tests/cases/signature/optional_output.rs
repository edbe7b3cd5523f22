//! An optional output

use tensor_core::prelude::*;

#[kernel]
fn log<N>(#[each] x: &Tensor<f32, (N,)>, #[scatter] copy: Option<&mut Tensor<f32, (N,)>>) {
    //~ at Option
    //~ says only an input can be optional
    //~ mend Option<&mut Tensor<f32, (N,)>> => &mut Tensor<f32, (N,)>
    copy[x.index()] = x.read();
}

fn main() {}
