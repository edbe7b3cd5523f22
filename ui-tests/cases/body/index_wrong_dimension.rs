//! An index of the wrong dimension

use tensor_core::prelude::*;

#[kernel]
fn row_sums<M, K>(a: &Tensor<f32, (M, K)>, #[each] sums: &mut Tensor<f32, (M,)>) {
    let (m,) = sums.index();
    for k in a.axis::<1>() {
        sums.write(sums.read() + a[(k, m)]);
        //~ at (k, m)
        //~ says shape `(M, K)` can't be indexed by
        //~ mend k, m => m, k
    }
}

fn main() {}
