//! Writing to a struct of inputs

use tensor_core::prelude::*;

#[derive(Tensors)]
struct Linear<In, Out> {
    weight: Tensor<f32, (Out, In)>,
    bias: Tensor<f32, (Out,)>,
}

#[kernel]
fn reset<In, Out>(layer: &Linear<In, Out>, #[each] grid: (Out,)) {
    //~ mend layer: &Linear => #[scatter] layer: &mut Linear
    layer.bias[grid.index()] = 0.0;
    //~ at layer.bias
    //~ says cannot assign
}

fn main() {}
