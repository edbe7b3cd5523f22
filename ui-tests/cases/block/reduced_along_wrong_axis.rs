//! A reduction along the wrong axis

use tensor_core::block::{Block, One};
use tensor_core::prelude::*;

#[kernel]
fn row_sums<M, N>(x: &Tensor<f32, (M, N)>, #[block(16)] y: &mut Tensor<f32, (M,)>) {
    let (rows,) = y.spans();
    let mut total = Block::full((rows, One), 0.0);
    for columns in x.spans_along::<1, 32>() {
        total += x.load((rows, columns)).sum_along::<0>();
        //~ at total
        //~ says can't be updated by one with
        //~ says Span<N, 32>
        //~ mend <0> => <1>
    }
    y.store(total);
}

fn main() {}
