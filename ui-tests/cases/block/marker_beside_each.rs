//! `#[block]` beside `#[each]` or `#[tile]`

use tensor_core::prelude::*;

#[kernel]
fn exchange<N>(#[block(256)] x: &mut Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    //~ at #[each]
    //~ says `#[each]` can't stand beside the `#[block]` on `x`
    //~ mend #[each] => #[block(256)]
    let old = x.load();
    x.store(y.load());
    y.store(old);
}

fn main() {}
