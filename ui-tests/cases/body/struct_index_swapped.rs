//! A field indexed along the wrong axis

use tensor_core::prelude::*;

#[derive(Tensors)]
struct Linear<In, Out> {
    weight: Tensor<f32, (Out, In)>,
    bias: Tensor<f32, (Out,)>,
}

#[kernel]
fn transpose<In, Out>(layer: &Linear<In, Out>, #[each] y: &mut Tensor<f32, (In, Out)>) {
    let (column, row) = y.index();
    y.write(layer.weight[(column, row)]);
    //~ at (column, row)
    //~ says a tensor of shape `(Out, In)` can't be indexed
    //~ mend column, row => row, column
}

fn main() {}
