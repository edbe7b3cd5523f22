//! A tensor without the role

use tensor_core::prelude::*;

roles!(Logits, Labels);

#[kernel]
fn miss<N>(logits: &Tensor<f32, (N,), Logits>, #[each] labels: &mut Tensor<f32, (N,), Labels>) {
    labels.write(logits[labels.index()] - labels.read());
}

fn run(x: Tensor<f32, (usize,)>, mut labels: Tensor<f32, (usize,), Labels>) -> tensor_core::Result<()> {
    miss::launch(&x, &mut labels)
    //~ at &x
    //~ says argument `logits` of `miss` must have role `Logits`
    //~ says .with_role(Logits)
    //~ mend &x => &x.with_role(Logits)
}

fn main() {}
