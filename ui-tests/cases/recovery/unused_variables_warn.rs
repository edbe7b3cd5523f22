//! What the user left unused still warns

use tensor_core::prelude::*;

#[kernel]
fn lazy<N>(gain: f32, #[each] y: &mut Tensor<f32, (N,)>) {
    //~ at gain
    //~ says unused variable: `gain`
    //~ mend gain => _gain
    let spare = 1.0;
    //~ at spare
    //~ says unused variable: `spare`
    //~ mend spare => _spare
    y.write(0.0);
}

#[deny(unused_variables)]
#[device_fn]
fn constant(ignored: f32) -> f32 {
    //~ at ignored
    //~ says unused variable: `ignored`
    //~ mend ignored => _
    1.0
}

fn main() {}
