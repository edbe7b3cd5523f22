//! `return` in `requires`

use tensor_core::prelude::*;

#[kernel(requires(if N > 0 { N % 2 == 0 } else { return true }))]
//~ at return
//~ says a condition gives `true` or `false`
//~ mend return true => true
fn fill<N>(#[each] y: &mut Tensor<f32, (N,)>) {
    y.write(1.0);
}

fn main() {}
