//! A tile of a struct of tensors

use tensor_core::prelude::*;

#[derive(Tensors)]
struct Linear<In, Out> {
    weight: Tensor<f32, (Out, In)>,
    bias: Tensor<f32, (Out,)>,
}

#[kernel]
fn reset<In, Out>(#[tile(64)] layer: &mut Linear<In, Out>, #[tile(64)] _grid: (Out,)) {
    //~ at #[tile(64)] layer
    //~ says a struct of tensors takes `#[each]` or `#[scatter]`
    //~ mend #[tile(64)] layer => #[scatter] layer
    layer.bias[local_id()] = 0.0;
}

fn main() {}
