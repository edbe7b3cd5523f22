//! A closure as an epilogue

use tensor_core::ops::{Epilogue, Matmul};
use tensor_core::prelude::*;

#[derive(Clone, Copy, DeviceValue)]
struct Scale(f32);

#[device_fn]
impl Epilogue for Scale {
    fn apply(self, x: f32) -> f32 {
        self.0 * x
    }
}

fn run(a: Tensor<f32, (usize, usize)>, gain: f32) -> tensor_core::Result<()> {
    Matmul::new(&a, &a).epilogue(|x: f32| gain * x).run().map(drop)
    //~ at Matmul::new(&a, &a).epilogue(|x: f32| gain * x).run()
    //~ says is not an epilogue
    //~ mend |x: f32| gain * x => Scale(gain)
}

fn main() {}
