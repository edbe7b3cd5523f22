//! A dimension where a shape belongs

use tensor_core::prelude::*;

#[kernel]
fn count<N>(#[each] y: &mut Tensor<u32, N>) {
    //~ mend u32, N> => u32, (N,)>
    let (i,) = y.index();
    //~ at (i,)
    //~ says rank 1 is written `(N,)`
    y.write(i as u32);
}

fn main() {}
