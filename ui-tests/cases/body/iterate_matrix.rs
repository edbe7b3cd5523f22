//! An iterator over several axes

use tensor_core::prelude::*;

#[kernel]
fn total<M, N>(x: &Tensor<f32, (M, N)>, #[each] y: &mut Tensor<f32, (M,)>) {
    y.write(x.iter().sum());
    //~ at iter
    //~ says go through an axis
    //~ mend x.iter() => x.axis::<1>().map(|n| x[(y.index().0, n)])
}

fn main() {}
