//! Arithmetic on all of `index()`

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let i = y.index();
    //~ mend i = => (i,) =
    y.write(x.get_or(i + 1, 0.0));
    //~ at i + 1
    //~ says `let (i,) = y.index();`
}

fn main() {}
