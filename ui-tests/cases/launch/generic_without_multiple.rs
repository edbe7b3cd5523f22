//! Generic code that doesn't promise whole lines

use tensor_core::prelude::*;

#[kernel]
fn double<N, const L: usize>(#[each] x: &mut Tensor<Line<f32, L>, (N,)>) {
    x.write(x.read() * 2.0);
}

fn run<S: Dim>(mut x: Tensor<f32, (S,)>) -> tensor_core::Result<()> {
    //~ mend Dim => Dim + MultipleOf<4>
    double::<4>::launch(&mut x)
    //~ at &mut x
    //~ says `S: MultipleOf<4>`
}

fn main() {}
