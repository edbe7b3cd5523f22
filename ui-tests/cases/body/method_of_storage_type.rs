//! Maths on a storage type

use tensor_core::prelude::*;

#[kernel]
fn grow<N>(x: &Tensor<bf16, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()].exp());
    //~ at exp
    //~ says only for storage
    //~ says (x as f32).exp()
    //~ mend x[y.index()] => (x[y.index()] as f32)
}

fn main() {}
