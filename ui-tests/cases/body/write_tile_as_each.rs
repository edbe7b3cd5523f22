//! `write` on a tile

use tensor_core::prelude::*;

#[kernel(workgroup = 64)]
fn blocks<N>(x: &Tensor<f32, (N,)>, #[tile(64)] y: &mut Tensor<f32, (N,)>) {
    y.write(x[local_id()]);
    //~ at write
    //~ says `write` needs the marker `#[each]`
    //~ mend y.write(x[local_id()]) => y[local_id()] = x[local_id()]
}

fn main() {}
