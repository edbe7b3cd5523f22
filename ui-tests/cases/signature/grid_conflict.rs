//! Two markers with different grids

use tensor_core::prelude::*;

#[kernel]
fn clear<N>(#[tile(256)] a: &mut Tensor<f32, (N,)>, #[tile(128)] b: &mut Tensor<f32, (N,)>) {
    //~ at #[tile(128)]
    //~ says `b` asks for one workgroup per 128 of `N`, but `a` asks for one workgroup per 256 of `N`
    //~ mend 128 => 256
    a[local_id()] = 0.0;
    b[local_id()] = 0.0;
}

fn main() {}
