//! A barrier inside a method that is named like a built-in

use tensor_core::prelude::*;

struct Partial(f32);

#[device_fn]
impl Partial {
    fn sum(&self) -> f32 {
        workgroup_sum(self.0)
    }
}

#[kernel]
fn total<N>(#[tile(256)] y: &mut Tensor<f32, (N,)>) {
    let partial = Partial(y[local_id()]);
    if local_id() == 0 {
        //~ mend local_id() => y.origin().0
        y[local_id()] = partial.sum();
        //~ at sum
        //~ says only some invocations
    }
}

fn main() {}
