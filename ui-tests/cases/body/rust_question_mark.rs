//! `?` in a kernel

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let before = y.index().0.checked_sub(1)?;
    //~ at ?
    //~ says a kernel returns nothing
    //~ mend before = y.index().0.checked_sub(1)? => Some(before) = y.index().0.checked_sub(1) else { return }
    y.write(x[before]);
}

fn main() {}
