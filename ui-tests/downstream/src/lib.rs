//! Kernels in a crate that has the dependency under another name, and that allows no warning.

#![deny(
    warnings,
    missing_docs,
    missing_debug_implementations,
    unreachable_pub,
    unused_qualifications,
    clippy::pedantic
)]

use gpu::prelude::*;

/// The `value` of the next invocation. It waits at a barrier.
#[device_fn]
pub fn neighbour(value: f32) -> f32 {
    let mut values = Shared::<f32, 256>::new();
    values[local_id()] = value;
    barrier();
    values[(local_id() + 1) % workgroup_size()]
}

/// Whether this is the workgroup's first invocation.
#[device_fn]
pub fn is_leader() -> bool {
    local_id() == 0
}

/// A name that the macros give advice about when nothing has it.
#[device_fn]
fn max<T: Number>(a: T, b: T) -> T {
    select(a > b, a, b)
}

/// `value`, or zero if that is larger.
#[device_fn]
pub fn rectified(value: f32) -> f32 {
    max(value, 0.0)
}

/// Twice `value`.
#[device_fn]
pub fn doubled<T: Number>(value: T) -> T {
    value + value
}

dims!(pub Batch, /** The width of a row. */ pub Width = 8, #[cfg(any())] Absent = MISSING);
roles!(pub Signal, #[cfg(any())] Unheard);

/// A straight line.
#[derive(Clone, Copy, Debug, DeviceValue)]
pub struct Ramp {
    /// Its value at zero.
    pub start: f32,
    /// Its slope.
    pub step: f32,
}

#[device_fn]
impl Ramp {
    /// The value at `position`.
    pub fn at(self, position: u32) -> f32 {
        self.start + self.step * position as f32
    }
}

/// A way to combine two numbers.
#[device_fn]
pub trait Operation {
    /// The combination.
    fn apply(left: f32, right: f32) -> f32;
}

/// Addition.
#[derive(Debug)]
pub struct Plus;

#[device_fn]
impl Operation for Plus {
    fn apply(left: f32, right: f32) -> f32 {
        left + right
    }
}

/// Scales every element.
#[kernel]
pub fn scale<F: Float, M, const L: usize>(
    factor: F,
    x: &Tensor<Line<F, L>, (M, Width), Signal>,
    #[each] y: &mut Tensor<Line<F, L>, (M, Width)>,
) {
    y.write(x[y.index()] * factor.splat());
}

/// Combines each element's neighbour with a ramp.
#[kernel(workgroup = BLOCK, requires(N > 0))]
pub fn blend<Op: Operation, N, #[values(64, 256)] const BLOCK: usize>(
    ramp: Ramp,
    #[tile(BLOCK)] y: &mut Tensor<f32, (N,)>,
) {
    let mut staged = Shared::<f32, BLOCK>::new();
    let lane = local_id();
    staged[lane] = neighbour(y[lane]);
    barrier();
    #[unroll]
    for _ in 0..2 {
        y[lane] = Op::apply(staged[lane], ramp.at(lane));
    }
    if is_leader() {
        y[0] = doubled(y[0]);
    }
}

#[kernel]
#[cfg(any())]
fn left_out(#[each] y: &mut Tensor<Missing, (Absent,)>) {}

mod private {
    #[gpu::kernel]
    pub(crate) fn clear<N>(#[each] y: &mut gpu::Tensor<f32, (N,)>) {
        y.write(0.0);
    }
}

/// Sets `y` to a ramp.
///
/// # Errors
///
/// If `y` is empty.
pub fn fill<N: Dim>(ramp: Ramp, y: &mut Tensor<f32, (N,)>) -> gpu::Result<()> {
    private::clear::launch(y)?;
    blend::<Plus, 256>::launch(ramp, y)
}
