//! Line size 3

use tensor_core::prelude::*;

#[kernel]
fn double<N, const L: usize>(#[each] x: &mut Tensor<Line<f32, L>, (N,)>) {
    x.write(x.read() * 2.0);
}

fn run(mut x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    double::<3>::launch(&mut x)
    //~ at double::<3>
    //~ says `double` can't use line size 3
    //~ says 1, 2, 4 and 8
    //~ mend 3 => 4
}

fn main() {}
