//! Maths as a free function

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(max(x[y.index()], 0.0));
    //~ at max
    //~ says cannot find function `max`
    //~ says write `a.max(b)`
    //~ mend max(x[y.index()], 0.0) => x[y.index()].max(0.0)
}

fn main() {}
