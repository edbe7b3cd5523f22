//! Line size 16

use tensor_core::prelude::*;

#[kernel]
fn double<N, const L: usize>(#[each] x: &mut Tensor<Line<f32, L>, (N,)>) {
    x.write(x.read() * 2.0);
}

fn run(mut x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    double::<16>::launch(&mut x)
    //~ at double::<16>
    //~ says `double` can't use line size 16
    //~ says 1, 2, 4 and 8
    //~ mend 16 => 8
}

fn main() {}
