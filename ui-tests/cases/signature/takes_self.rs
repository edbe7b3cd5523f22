//! A kernel that takes `self`

use tensor_core::prelude::*;

#[kernel]
fn clear<N>(&self, #[each] y: &mut Tensor<f32, (N,)>) {
    //~ at &self
    //~ says a kernel can't take `self`
    //~ mend &self, # => #
    y.write(0.0);
}

fn main() {}
