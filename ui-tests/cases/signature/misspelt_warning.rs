//! A misspelt name of a warning

use tensor_core::prelude::*;

#[kernel(workgroup = 64, allow(unwriten_tile))]
//~ at unwriten_tile
//~ says did you mean `unwritten_tile`?
//~ mend unwriten_tile => unwritten_tile
fn every_other<N>(#[tile(128)] y: &mut Tensor<f32, (N,)>) {
    y[2 * local_id()] = 1.0;
}

fn main() {}
