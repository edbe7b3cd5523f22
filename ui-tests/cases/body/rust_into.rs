//! Converting with `into`

use tensor_core::prelude::*;

#[kernel]
fn widen<N>(x: &Tensor<f16, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()].into());
    //~ at into
    //~ says with `as`
    //~ mend ].into() => ] as f32
}

fn main() {}
