//! A fixed extent that lines don't divide

use tensor_core::prelude::*;

dims!(Width = 6);

#[kernel]
fn double<N, const L: usize>(#[each] x: &mut Tensor<Line<f32, L>, (N,)>) {
    x.write(x.read() * 2.0);
}

fn run(mut x: Tensor<f32, (Width,)>) -> tensor_core::Result<()> {
    double::<4>::launch(&mut x)
    //~ at &mut x
    //~ says argument `x` of `double` is taken in lines of 4
    //~ says `Width`
    //~ mend 4 => 2
}

fn main() {}
