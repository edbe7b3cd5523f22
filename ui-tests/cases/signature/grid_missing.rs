//! Nothing that sets the grid

use tensor_core::prelude::*;

#[kernel]
fn count<N>(x: &Tensor<u32, (N,)>, #[scatter] counts: &mut Tensor<u32, (usize,)>) {
    //~ at count
    //~ says no parameter sets the grid of `count`
    //~ mend (x => (#[each] x
    counts.fetch_add(x.read(), 1);
}

fn main() {}
