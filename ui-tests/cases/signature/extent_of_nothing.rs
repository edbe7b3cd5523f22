//! An extent for a dimension that nothing has

use tensor_core::prelude::*;

#[kernel]
fn clear<N>(#[extent(M)] _count: &Tensor<u32, ()>, #[each] y: &mut Tensor<f32, (N,)>) {
    //~ at M
    //~ says no tensor or shape has the dimension `M`
    //~ mend (M) => (N)
    y.write(0.0);
}

fn main() {}
