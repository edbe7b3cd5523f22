//! A block in an element's closure

use tensor_core::prelude::*;

#[kernel]
fn weigh<N>(#[block(256)] y: &mut Tensor<f32, (N,)>) {
    let x = y.load();
    let peak = x.max_along::<0>();
    y.store(x.map(|x| (x - peak).exp()));
    //~ at map
    //~ says this closure must give one element
    //~ mend x.map(|x| (x - peak).exp()) => (x - peak).exp()
}

fn main() {}
