//! A transposed operand

use tensor_core::prelude::*;

dims!(Rows, Inner, Columns);

#[kernel]
fn product<M, K, N>(a: &Tensor<f32, (M, K)>, b: &Tensor<f32, (K, N)>, #[each] c: &mut Tensor<f32, (M, N)>) {
    let (m, n) = c.index();
    for k in a.axis::<1>() {
        c.write(c.read() + a[(m, k)] * b[(k, n)]);
    }
}

fn run(a: Tensor<f32, (Rows, Inner)>, b: Tensor<f32, (Columns, Inner)>, mut c: Tensor<f32, (Rows, Columns)>) -> tensor_core::Result<()> {
    product::launch(&a, &b, &mut c)
    //~ at &b
    //~ says axis 0 of argument `b` of `product` must be `Inner`, as `K` is in `a`, but is `Columns`
    //~ says transposed
    //~ mend &b => &b.view().transpose::<0, 1>()
}

fn main() {}
