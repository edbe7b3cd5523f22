//! Indexing a tensor on the host

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    println!("{}", x[0]);
    //~ at x[0]
    //~ says only inside a kernel
    //~ says `.to_vec()?`
    //~ mend x[0] => x.to_vec()?[0]
    Ok(())
}

fn main() {}
