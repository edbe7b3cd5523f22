//! A line size that isn't a `usize`

use tensor_core::prelude::*;

#[kernel]
fn clear<N, const L: u32>(#[each] y: &mut Tensor<Line<f32, L>, (N,)>) {
    //~ at u32
    //~ says `L` is a line size, so it must be a `usize`
    //~ mend u32 => usize
    y.write(0.0);
}

fn main() {}
