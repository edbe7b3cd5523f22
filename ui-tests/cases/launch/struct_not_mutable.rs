//! A struct of outputs that is not borrowed mutably

use tensor_core::prelude::*;

#[derive(Tensors)]
struct Moments<N> {
    mean: Tensor<f32, (N,)>,
}

#[kernel]
fn reset<N>(#[each] moments: &mut Moments<N>) {
    moments.mean.write(0.0);
}

fn run(mut moments: Moments<usize>) {
    let _ = reset::launch(&moments);
    //~ at &moments
    //~ says types differ in mutability
    //~ mend &moments => &mut moments
}

fn main() {}
