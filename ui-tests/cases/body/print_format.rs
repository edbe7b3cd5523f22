//! A format that kernels don't have

use tensor_core::prelude::*;

#[kernel]
fn show<N>(#[each] x: &mut Tensor<u32, (N,)>) {
    println!("{:08}", x.read());
    //~ at "{:08}"
    //~ says a width and a precision
    //~ mend 08 => 8
}

fn main() {}
