//! Line size 0

use tensor_core::prelude::*;

#[kernel]
fn double<N, const L: usize>(#[each] x: &mut Tensor<Line<f32, L>, (N,)>) {
    x.write(x.read() * 2.0);
}

fn run(mut x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    double::<0>::launch(&mut x)
    //~ at double::<0>
    //~ says `double` can't use line size 0
    //~ says 1, 2, 4 and 8
    //~ mend 0 => 1
}

fn main() {}
