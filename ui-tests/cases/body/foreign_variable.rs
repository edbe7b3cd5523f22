//! Another language's variable

use tensor_core::prelude::*;

#[kernel(workgroup = 64)]
fn blocks<N>(#[tile(64)] y: &mut Tensor<f32, (N,)>) {
    y[threadIdx.x] = 0.0;
    //~ at threadIdx
    //~ says use `local_id()`
    //~ mend threadIdx.x => local_id()
}

fn main() {}
