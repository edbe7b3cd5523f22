//! A helper's barrier guarded by a field that varies

use tensor_core::prelude::*;

struct Rounds {
    count: u32,
}

#[device_fn]
impl Rounds {
    fn wait(&self) {
        for _ in 0..self.count {
            barrier();
        }
    }
}

#[kernel(workgroup = 64)]
fn blocks<N>(#[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let rounds = Rounds { count: local_id() / 8 };
    //~ mend local_id() => N
    rounds.wait();
    //~ at wait
    //~ says only some invocations
    y[local_id()] = 0.0;
}

fn main() {}
