//! A tile whose rank is not its tensor's

use tensor_core::prelude::*;

#[kernel]
fn clear<M, N>(#[tile(256)] y: &mut Tensor<f32, (M, N)>) {
    //~ at #[tile
    //~ says this tile has rank 1, but `y` has shape `(M, N)`
    //~ mend 256 => 1, 256
    y[(0, local_id())] = 0.0;
}

fn main() {}
