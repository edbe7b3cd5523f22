//! The factors of a fragment product swapped

use tensor_core::prelude::*;
use tensor_core::lang::{Accumulator, Fragment, MatrixA, MatrixB};

#[device_fn]
fn multiply(sum: &mut Fragment<Accumulator>, a: Fragment<MatrixA>, b: Fragment<MatrixB>) {
    sum.add_product(b, a);
    //~ at b, a
    //~ says swapped
    //~ mend b, a => a, b
}

fn main() {}
