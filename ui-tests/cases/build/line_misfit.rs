//! A `Fixed` extent that lines don't divide

use tensor_core::prelude::*;

#[kernel]
fn double<N, const L: usize>(#[each] x: &mut Tensor<Line<f32, L>, (N,)>) {
    //~ at Line
    //~ says innermost extent of 6, which is not a multiple of its line size, 4
    //~ says double::<4>::launch(&mut x)
    x.write(x.read() * 2.0);
}

fn main() -> tensor_core::Result<()> {
    let mut x = Tensor::zeros(&Device::cpu(), (Fixed::<6>,))?;
    double::<4>::launch(&mut x)
    //~ mend 4 => 2
}
