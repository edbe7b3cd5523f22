//! `#[cfg]` inside a body

use tensor_core::prelude::*;

#[kernel]
fn decode<N>(#[each] y: &mut Tensor<u32, (N,)>) {
    y.write(match y.read() {
        #[cfg(test)] 0 => 7,
        //~ at #[cfg
        //~ says `if cfg!(..)`
        //~ mend #[cfg(test)] 0 => 0 if cfg!(test)
        _ => 1,
    });
}

fn main() {}
