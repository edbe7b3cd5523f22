//! Two arguments swapped

use tensor_core::prelude::*;

roles!(Query, Key);

#[kernel]
fn score<N>(q: &Tensor<f32, (N,), Query>, k: &Tensor<f32, (N,), Key>, #[each] out: &mut Tensor<f32, (N,)>) {
    out.write(q[out.index()] - k[out.index()]);
}

fn run(q: Tensor<f32, (usize,), Query>, k: Tensor<f32, (usize,), Key>, mut out: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    score::launch(&k, &q, &mut out)
    //~ at &k
    //~ says argument `q` of `score` must have role `Query`, but has `Key`
    //~ says swapped
    //~ mend &k, &q => &q, &k
}

fn main() {}
