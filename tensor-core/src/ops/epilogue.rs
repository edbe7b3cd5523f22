//! What a matrix product or a convolution does to each result before it stores it.

use crate::prelude::*;

/// A function that [`Matmul`](super::Matmul) and [`Conv`](super::Conv) apply to each result while
/// it is still in registers, so that it costs no pass over memory.
///
/// It is kernel code, and its fields are the kernel's arguments: other values need no new kernel.
///
/// ```
/// use tensor_core::ops::{Epilogue, Matmul};
/// use tensor_core::prelude::*;
///
/// #[derive(Clone, Copy, DeviceValue)]
/// struct LeakyRelu {
///     slope: f32,
/// }
///
/// #[device_fn]
/// impl Epilogue for LeakyRelu {
///     fn apply(self, x: f32) -> f32 {
///         if x < 0.0 { self.slope * x } else { x }
///     }
/// }
///
/// let device = Device::auto()?;
/// let a = Tensor::from_slice(&device, (2, 1), &[2.0f32, -2.0])?;
/// let b = Tensor::from_slice(&device, (1, 1), &[3.0])?;
/// let y = Matmul::new(&a, &b).epilogue(LeakyRelu { slope: 0.25 }).run()?;
/// assert_eq!(y.to_vec()?, [6.0, -1.5]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[device_fn]
#[diagnostic::on_unimplemented(
    message = "the value given to `.epilogue(..)` is not an epilogue",
    label = "expected a value whose type has a `#[device_fn] impl Epilogue`",
    note = "a closure can't reach a device, so put what it captures in a `#[derive(DeviceValue)]` struct; an `Activation` goes to `.activation(..)`"
)]
pub trait Epilogue: DeviceValue + Copy + 'static {
    /// What to store for a result of `x`, which has its bias, addend and activation already. It is
    /// rounded to the element type afterwards.
    fn apply(self, x: f32) -> f32;
}

/// No epilogue.
#[device_fn]
#[diagnostic::do_not_recommend]
impl Epilogue for () {
    fn apply(self, x: f32) -> f32 {
        x
    }
}

/// One after the other.
#[device_fn]
#[diagnostic::do_not_recommend]
impl<First: Epilogue, Second: Epilogue> Epilogue for (First, Second) {
    fn apply(self, x: f32) -> f32 {
        self.1.apply(self.0.apply(x))
    }
}

/// For a kernel that works past a tensor's edge. Only the first `count` lanes are results, and an
/// epilogue may fault on anything else.
#[device_fn]
pub(crate) fn apply_to_lanes<E: Epilogue, const L: usize>(
    epilogue: E,
    mut line: Line<f32, L>,
    count: u32,
) -> Line<f32, L> {
    #[unroll]
    for lane in 0..L {
        if lane < count {
            line[lane] = epilogue.apply(line[lane]);
        }
    }
    line
}
