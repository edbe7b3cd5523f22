//! Independent mistakes are reported together

use tensor_core::prelude::*;

#[kernel(workgrop = 64)]
//~ at workgrop
//~ says did you mean `workgroup`?
//~ mend workgrop => workgroup
fn broken<N>(x: &Tensor<f32, (N,)>, count: u32, #[each] y: &mut Tensor<f32, (N,)>) {
    x[0] = 1.0;
    //~ at x[0]
    //~ says `x` is an input
    //~ mend x[0] = 1.0; =>
    let total = x[0] + count;
    //~ at +
    //~ says can't combine `f32` with `u32`
    //~ mend count => count as f32
    y.write(total + totl);
    //~ at totl
    //~ says did you mean `total`?
    //~ mend totl => total
}

fn run(x: Tensor<f32, (usize,)>, mut y: Tensor<f32, (usize,)>) -> tensor_core::Result<()> {
    broken::launch(&x, 1, &mut y)
}

fn main() {}
