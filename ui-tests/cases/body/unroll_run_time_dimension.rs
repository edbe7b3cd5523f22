//! Unrolling over a run-time dimension

use tensor_core::prelude::*;

dims!(Taps);
//~ mend Taps => Taps = 3

#[kernel]
fn total<N>(x: &Tensor<f32, (Taps,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    #[unroll]
    for tap in x.axis::<0>() {
        //~ at x.axis
        //~ says dimension `Taps` has no fixed extent
        y.write(y.read() + x[tap]);
    }
}

fn main() {}
