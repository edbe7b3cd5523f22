//! Another language's function

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[global_id()]);
    //~ at global_id
    //~ says `y.index()` under `#[each]`
    //~ mend global_id() => y.index()
}

fn main() {}
