//! An extent in a tensor of rank 1

use tensor_core::prelude::*;

#[kernel]
fn clear<N>(#[extent(N)] _count: &Tensor<u32, (Fixed<1>,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    //~ at #[extent(N)]
    //~ says `&Tensor<u32, ()>`
    //~ mend (Fixed<1>,) => ()
    y.write(0.0);
}

fn main() {}
