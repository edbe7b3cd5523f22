//! An inner block's item with a name that is used outside it

use tensor_core::prelude::*;

const STEP: u32 = 1;

#[kernel]
fn advance<N>(#[each] y: &mut Tensor<u32, (N,)>) {
    if y.read() > 100 {
        const STEP: u32 = 20;
        //~ at STEP
        //~ says rename it
        //~ mend STEP => LEAP
        y.write(y.read() + STEP);
        //~ mend STEP => LEAP
    }
    y.write(y.read() + STEP);
}

fn main() {}
