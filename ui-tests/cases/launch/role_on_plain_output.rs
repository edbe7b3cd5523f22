//! An output with a role that the kernel doesn't name

use tensor_core::prelude::*;

roles!(Labels);

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

fn run(x: Tensor<f32, (usize,)>, mut y: Tensor<f32, (usize,), Labels>) -> tensor_core::Result<()> {
    //~ mend , Labels> => >
    copy::launch(&x, &mut y)
    //~ at &mut y
    //~ says argument `y` of `copy` is an output without a role
    //~ says `Labels`
}

fn main() {}
