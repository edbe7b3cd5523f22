//! An atomic on bytes

use tensor_core::prelude::*;

#[kernel]
fn mark<N, M>(#[each] x: &Tensor<u32, (N,)>, #[scatter] seen: &mut Tensor<u8, (M,)>) {
    //~ mend <u8 => <u32
    seen.store(x.read(), 1);
    //~ at store
    //~ says no atomics on `u8`
}

fn main() {}
