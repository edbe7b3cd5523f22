//! Runs a kernel inside a program that uses `cudarc`: on its stream, and on its memory, with no copy.

use std::error::Error;

use cudarc::driver::{CudaContext, DevicePtr};
use tensor_core::interop::cuda::{self, Handles};
use tensor_core::prelude::*;

#[kernel]
fn square<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()].powi(2));
}

fn main() -> Result<(), Box<dyn Error>> {
    // cudarc panics where there is no driver.
    if let Err(reason) = Device::cuda() {
        println!("This example needs CUDA, but {reason}");
        return Ok(());
    }
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let theirs = stream.clone_htod(&[1.0f32, 2.0, 3.0, 4.0])?;

    let handles = Handles {
        context: context.cu_ctx().cast(),
        stream: stream.cu_stream().cast(),
    };
    // SAFETY: the context and the stream were made first, and so are dropped last.
    let device = unsafe { cuda::device(handles) }?;
    println!("on {device}");

    // From cudarc: their buffer becomes a tensor.
    let (pointer, _in_use) = theirs.device_ptr(&stream);
    // SAFETY: `theirs` outlives the tensor, and all work on it is on one stream.
    let x = unsafe { cuda::wrap::<f32, _>(&device, (theirs.len(),), pointer) }?;
    let mut y = Tensor::zeros(&device, x.shape())?;
    square::launch(&x, &mut y)?;

    // To cudarc: our tensor becomes their buffer. The stream keeps the read behind the launch.
    // SAFETY: `y` outlives the buffer, which is leaked so that cudarc doesn't free it.
    let ours = unsafe { stream.upgrade_device_ptr::<f32>(cuda::lend(&y)?, y.len()) };
    let squares = stream.clone_dtoh(&ours);
    ours.leak();

    let squares = squares?;
    println!("{squares:?}");
    assert_eq!(squares, [1.0, 4.0, 9.0, 16.0]);
    Ok(())
}
