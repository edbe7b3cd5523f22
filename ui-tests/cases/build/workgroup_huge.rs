//! A workgroup over the limit, from an undeclared const parameter

use tensor_core::prelude::*;

#[kernel(workgroup = BLOCK)]
//~ at BLOCK
//~ says `clear` has a workgroup size of 2048
fn clear<N, const BLOCK: usize>(#[tile(BLOCK)] y: &mut Tensor<f32, (N,)>) {
    y[local_id()] = 0.0;
}

fn main() -> tensor_core::Result<()> {
    clear::<2048>::launch(&mut Tensor::zeros(&Device::cpu(), (8,))?)
    //~ mend 2048 => 256
}
