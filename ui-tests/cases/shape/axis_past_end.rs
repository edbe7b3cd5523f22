//! An axis past the last

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x.extent::<1>() as f32);
    //~ at extent
    //~ says has no axis 1
    //~ mend <1> => <0>
}

fn main() {}
