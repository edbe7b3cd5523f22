//! A negative offset to an index

use tensor_core::prelude::*;

#[kernel]
fn blur<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let (i,) = y.index();
    for offset in -1..=1 {
        //~ at 1..=1
        //~ says i as i32 + offset
        y.write(y.read() + x.get_or(i + offset, 0.0));
        //~ mend i + offset => i as i32 + offset
    }
}

fn main() {}
