//! A forward convolution's filter in a transposed one

use tensor_core::prelude::*;

dims!(Batch, In = 3, Out = 8);

fn run(x: Tensor<f32, (Batch, In, usize)>, filter: Tensor<f32, (Out, In, usize)>) -> tensor_core::Result<()> {
    //~ mend (Out, In, => (In, Out,
    ops::ConvTranspose::new(&x, &filter).run().map(drop)
    //~ at &x
    //~ says `(In, Out, ..)`
}

fn main() {}
