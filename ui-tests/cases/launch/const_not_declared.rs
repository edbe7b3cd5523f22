//! A const argument outside the declared values

use tensor_core::prelude::*;

#[kernel(workgroup = BLOCK)]
fn clear<N, #[values(64, 128)] const BLOCK: usize>(#[tile(BLOCK)] y: &mut Tensor<f32, (N,)>) {
    y[local_id()] = 0.0;
}

fn run(mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    clear::<100>::launch(&mut y)
    //~ at clear::<100>
    //~ says `clear` doesn't take 100 for `BLOCK`
    //~ says 64, 128
    //~ mend 100 => 128
}

fn main() {}
