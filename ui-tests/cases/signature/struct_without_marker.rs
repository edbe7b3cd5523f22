//! A struct of outputs without a marker

use tensor_core::prelude::*;

#[derive(Tensors)]
struct Linear<In, Out> {
    weight: Tensor<f32, (Out, In)>,
    bias: Tensor<f32, (Out,)>,
}

#[kernel]
fn reset<In, Out>(layer: &mut Linear<In, Out>, #[each] grid: (Out,)) {
    //~ at layer
    //~ says needs a marker
    //~ mend layer: => #[scatter] layer:
    layer.bias[grid.index()] = 0.0;
}

fn main() {}
