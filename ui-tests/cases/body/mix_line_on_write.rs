//! Writing a line to a tensor of numbers

use tensor_core::prelude::*;

#[kernel]
fn sums<M, K>(x: &Tensor<Line<f32, 4>, (M, K)>, #[each] y: &mut Tensor<f32, (M,)>) {
    let (m,) = y.index();
    let mut total = 0.0;
    for k in x.axis::<1>() {
        total += x[(m, k)];
    }
    y.write(total);
    //~ at total
    //~ says expected `f32`
    //~ says .sum()
    //~ mend total => total.sum()
}

fn main() {}
