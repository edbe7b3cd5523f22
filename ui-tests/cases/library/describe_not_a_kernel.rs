//! `describe` on a type that is not a kernel

use tensor_core::prelude::*;

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn main() {
    describe::<Device>();
    //~ at Device
    //~ says is not a kernel
    //~ mend Device => copy
}
