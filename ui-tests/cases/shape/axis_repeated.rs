//! An axis repeated in a permutation

use tensor_core::prelude::*;

fn run(x: Tensor<f32, (usize, usize)>) {
    let _ = x.permute::<1, -1>();
    //~ at permute
    //~ says name each axis exactly once
    //~ mend -1 => 0
}

fn main() {}
