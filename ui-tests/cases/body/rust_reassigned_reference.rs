//! Reassigning a reference

use tensor_core::prelude::*;

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let pair = [x[0], x[1]];
    let mut larger = &pair[0];
    //~ mend &pair[0] => 0
    if pair[1] > pair[0] {
        larger = &pair[1];
        //~ at larger
        //~ says can't reassign a reference
        //~ says keep an index
        //~ mend &pair[1] => 1
    }
    y.write(*larger);
    //~ mend *larger => pair[larger]
}

fn main() {}
