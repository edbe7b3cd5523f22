//! Shared memory over the budget

use tensor_core::prelude::*;

#[kernel]
//~ mend kernel => kernel(shared_bytes = 32768)
fn stage<N>(#[tile(256)] y: &mut Tensor<f32, (N,)>) {
    let block = Shared::<f32, 8192>::zeroed();
    //~ at Shared
    //~ says `stage` uses 32768 bytes of shared memory, but its budget is 16384
    y[local_id()] = block[local_id()];
}

fn main() {}
