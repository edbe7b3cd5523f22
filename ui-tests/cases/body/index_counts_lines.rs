//! A count of lines as a count of elements

use tensor_core::prelude::*;

#[kernel]
fn spread<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<Line<f32, 4>, (N,)>) {
    let (i,) = y.index();
    y.write(x[i].splat());
    //~ at i]
    //~ says can't be indexed by
    //~ says line size
    //~ mend [i] => [i * 4]
}

fn main() {}
