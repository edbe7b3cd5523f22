//! A misspelt option

use tensor_core::prelude::*;

#[kernel(workgroup_size = 64)]
//~ at workgroup_size
//~ says did you mean `workgroup`?
//~ mend _size =>
fn clear<N>(#[each] y: &mut Tensor<f32, (N,)>) {
    y.write(0.0);
}

fn main() {}
