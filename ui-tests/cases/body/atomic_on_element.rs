//! An atomic on an element

use tensor_core::prelude::*;

#[kernel]
fn histogram<N, B>(#[each] x: &Tensor<u32, (N,)>, #[scatter] bins: &mut Tensor<u32, (B,)>) {
    bins[x.read()].fetch_add(1);
    //~ at fetch_add
    //~ says bins.fetch_add(x.read(), value)
    //~ mend [x.read()].fetch_add( => .fetch_add(x.read(),
}

fn main() {}
