//! An argument that disagrees with a struct of tensors

use tensor_core::prelude::*;

dims!(Hidden, Classes);

#[derive(Tensors)]
struct Linear<In, Out> {
    weight: Tensor<f32, (Out, In)>,
    bias: Tensor<f32, (Out,)>,
}

#[kernel]
fn biases<In, Out>(layer: &Linear<In, Out>, #[each] y: &mut Tensor<f32, (Out,)>) {
    y.write(layer.bias[y.index()]);
}

fn run(layer: &Linear<Hidden, Classes>, y: &mut Tensor<f32, (Hidden,)>) {
    //~ mend (Hidden,) => (Classes,)
    let _ = biases::launch(layer, y);
    //~ at y)
    //~ says must be `Classes`, as `Out` is in `layer`, but is `Hidden`
}

fn main() {}
