//! A closure over two blocks whose axes differ

use tensor_core::prelude::*;

#[kernel]
fn larger<M, N>(x: &Tensor<f32, (N, M)>, #[block(16, 32)] y: &mut Tensor<f32, (M, N)>) {
    let (rows, columns) = y.spans();
    let other = x.load((columns, rows));
    y.store(y.load().zip_map(other, |y, x| y.max(x)));
    //~ at other
    //~ says can't meet one with `(Span<N, 32>, Span<M, 16>)`
    //~ mend other => other.transpose()
}

fn main() {}
