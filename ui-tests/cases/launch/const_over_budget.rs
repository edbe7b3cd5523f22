//! Const arguments that need too much shared memory

use tensor_core::prelude::*;

#[kernel]
fn stage<N, #[values(32, 128)] const SIDE: usize>(#[tile(256)] y: &mut Tensor<f32, (N,)>) {
    let block = Shared::<f32, { SIDE * SIDE }>::zeroed();
    y[local_id()] = block[local_id()];
}

fn run(mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    stage::<128>::launch(&mut y)
    //~ at stage::<128>
    //~ says `stage` uses 65536 bytes of shared memory, but its budget is 16384
    //~ mend 128 => 32
}

fn main() {}
