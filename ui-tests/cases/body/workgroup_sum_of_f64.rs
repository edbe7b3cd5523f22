//! A workgroup sum of `f64`

use tensor_core::numbers::F64;
use tensor_core::prelude::*;

#[kernel]
fn total<N>(#[tile(256)] y: &mut Tensor<F64, (N,)>) {
    let value = y[local_id()] as f64;
    y[local_id()] = workgroup_sum(value) as F64;
    //~ at value
    //~ says `x as F64`
    //~ mend (value) => (value as F64)
}

fn main() {}
