//! A scalar of a concrete type and a tensor swapped

use tensor_core::prelude::*;

#[kernel]
fn shift<N>(by: u32, #[each] x: &mut Tensor<u32, (N,)>) {
    x.write(x.read() << by);
}

fn run(mut x: Tensor<u32, (usize,)>) -> tensor_core::Result<()> {
    shift::launch(&mut x, 2)
    //~ at shift::launch
    //~ says swap these arguments
    //~ mend &mut x, 2 => 2, &mut x
}

fn main() {}
