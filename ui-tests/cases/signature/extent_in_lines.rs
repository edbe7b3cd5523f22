//! An extent from a tensor, along lines

use tensor_core::prelude::*;

#[kernel]
fn clear<N>(#[extent(N)] _count: &Tensor<u32, ()>, #[each] y: &mut Tensor<Line<f32, 4>, (N,)>) {
    //~ at N)]
    //~ says may end inside one
    //~ mend Line<f32, 4> => f32
    y.write(0.0);
}

fn main() {}
