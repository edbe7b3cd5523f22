//! The runtime: launches, failing devices, threads, tasks, and other people's wgpu code.

mod cuda;
mod devices;
mod failures;
mod interop;
mod launches;
mod lent_poison;
mod native;
mod recordings;
mod tasks;
mod threads;
mod tuning;

use tensor_core::prelude::*;

/// `y = x + 1`.
#[kernel]
fn increment<N>(x: &Tensor<u32, (N,)>, #[each] y: &mut Tensor<u32, (N,)>) {
    y.write(x[y.index()] + 1);
}

/// Fills `y` with `x[place]`, which may be out of range.
#[kernel]
fn pick<N, M>(x: &Tensor<u32, (N,)>, place: u32, #[each] y: &mut Tensor<u32, (M,)>) {
    y.write(x[place]);
}
