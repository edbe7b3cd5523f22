//! Two fixed extents where the signature has one

use tensor_core::prelude::*;

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run(x: Tensor<f32, (Fixed<64>,)>, mut y: Tensor<f32, (Fixed<32>,)>) -> tensor_core::Result<()> {
    //~ mend <32> => <64>
    copy::launch(&x, &mut y)
    //~ at &mut y
    //~ says axis 0 of argument `y` of `copy`
    //~ says Fixed<64>
    //~ says Fixed<32>
}

fn main() {}
