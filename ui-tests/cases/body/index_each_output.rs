//! Indexing an `#[each]` output

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let (i,) = y.index();
    y[i] = x[i];
    //~ at y[i]
    //~ says `y` is an `#[each]` output
    //~ says y.write(value)
    //~ mend y[i] = x[i] => y.write(x[i])
}

fn main() {}
