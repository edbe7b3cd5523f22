//! An optional tensor of another dimension

use tensor_core::prelude::*;

dims!(Hidden, Classes);

#[kernel]
fn shift<N>(#[each] y: &mut Tensor<f32, (N,)>, bias: Option<&Tensor<f32, (N,)>>) {
    if let Some(bias) = bias {
        y.write(y.read() + bias[y.index()]);
    }
}

fn run(y: &mut Tensor<f32, (Classes,)>, bias: &Tensor<f32, (Hidden,)>) -> tensor_core::Result<()> {
    //~ mend Hidden => Classes
    shift::launch(y, Some(bias))
    //~ at bias
    //~ says (Classes,)
}

fn main() {}
