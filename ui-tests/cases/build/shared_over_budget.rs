//! Shared memory over the budget, from an undeclared const parameter

use tensor_core::prelude::*;

#[kernel]
fn stage<N, const SIDE: usize>(#[tile(256)] y: &mut Tensor<f32, (N,)>) {
    let block = Shared::<f32, { SIDE * SIDE }>::zeroed();
    //~ at Shared
    //~ says `stage` uses 65536 bytes of shared memory, but its budget is 16384
    y[local_id()] = block[local_id()];
}

fn main() -> tensor_core::Result<()> {
    stage::<128>::launch(&mut Tensor::zeros(&Device::cpu(), (8,))?)
    //~ mend 128 => 32
}
