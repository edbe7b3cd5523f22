//! Two line sizes in one operation

use tensor_core::prelude::*;

#[kernel]
fn add<N>(x: &Tensor<Line<f32, 2>, (usize,)>, #[each] y: &mut Tensor<Line<f32, 4>, (N,)>) {
    //~ mend 2> => 4>
    y.write(y.read() + x[0]);
    //~ at +
    //~ says can't combine
    //~ says Line<f32, 2>
}

fn main() {}
