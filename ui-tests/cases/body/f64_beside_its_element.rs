//! An `f64` beside a tensor's `F64`

use tensor_core::numbers::F64;
use tensor_core::prelude::*;

#[kernel]
fn scale<N>(factor: f64, #[each] y: &mut Tensor<F64, (N,)>) {
    y.write(y.read() * factor);
    //~ at *
    //~ says F64` with `f64`
    //~ mend * factor => * factor as F64
}

fn main() {}
