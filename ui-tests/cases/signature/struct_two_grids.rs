//! A struct under `#[each]` whose tensors differ in shape

use tensor_core::prelude::*;

#[derive(Tensors)]
struct Linear<In, Out> {
    weight: Tensor<f32, (Out, In)>,
    bias: Tensor<f32, (Out,)>,
}

#[kernel]
fn reset<In, Out>(#[each] _layer: &mut Linear<In, Out>, #[each] _grid: (Out,)) {
    //~ at Linear<In, Out>
    //~ says must have the grid's shape
    //~ mend #[each] _layer => #[scatter] _layer
}

fn main() {}
