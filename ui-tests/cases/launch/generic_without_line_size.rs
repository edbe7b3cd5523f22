//! Generic code that doesn't promise a line size

use tensor_core::prelude::*;

#[kernel]
fn double<N, const L: usize>(#[each] x: &mut Tensor<Line<f32, L>, (N,)>) {
    x.write(x.read() * 2.0);
}

fn run<const L: usize>(mut x: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    //~ mend { => where Lanes<L>: SupportedLine {
    double::<L>::launch(&mut x)
    //~ at double::<L>
    //~ says `Lanes<L>: SupportedLine`
}

fn main() {}
