//! A projection's weights the wrong way round

use tensor_core::ops::Projection;
use tensor_core::prelude::*;

dims!(Seq, Hidden, Inner);

fn run(x: Tensor<f32, (Seq, Hidden)>, up: Tensor<bf16, (Hidden, Inner)>) {
    //~ mend (Hidden, Inner) => (Inner, Hidden)
    let _ = Projection::new(&x, &up);
    //~ at Projection::new
    //~ says (Hidden, Inner)
}

fn main() {}
