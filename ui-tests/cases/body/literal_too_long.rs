//! A literal of 64 bits beside a `u32`

use tensor_core::prelude::*;

#[kernel]
fn mix<N>(#[each] y: &mut Tensor<u32, (N,)>) {
    y.write(y.read() ^ 0x9e37_79b9_7f4a_7c15);
    //~ at 0x9e37_79b9_7f4a_7c15
    //~ says doesn't fit in `u32`
    //~ mend _7f4a_7c15) => )
}

fn main() {}
