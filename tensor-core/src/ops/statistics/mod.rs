//! Reductions that keep several figures as they go, and the norms and the loss that rest on them.

mod channels;
mod loss;
mod scaling;
mod summaries;
mod summarise;

pub use channels::{BatchNormed, batch_norm, batch_norm_training, group_norm};
pub use loss::cross_entropy;

pub(super) use channels::{AfterBatch, PerChannel};
pub(super) use loss::Targets;

use super::reduce::along;
use crate::element::Real;
use crate::error::Result;
use crate::prelude::*;
use crate::shape::AxesOf;
use summaries::{Exponentials, Figures, Moments, Summary};
use summarise::{Statistic, conclude, summarise};

#[derive(Clone, Copy, DeviceValue)]
struct Variance {
    divisor: f32,
}

#[device_fn]
impl Statistic for Variance {
    fn of(self, figures: Figures) -> f32 {
        let spread = Moments::from_line(figures).spread;
        // A GPU's 0 / 0 need not be NaN.
        let undivided = select(spread > 0.0, f32::INFINITY, f32::NAN);
        select(self.divisor > 0.0, spread / self.divisor, undivided)
    }
}

#[derive(Clone, Copy, DeviceValue)]
struct LogOfSum;

#[device_fn]
impl Statistic for LogOfSum {
    fn of(self, figures: Figures) -> f32 {
        let sum = Exponentials::from_line(figures);
        sum.peak + sum.total.ln()
    }
}

/// The variance along [some axes](AxesOf), which the result lacks: the sum of the squared distances
/// from the mean, over the number of elements less `correction`.
///
/// A `correction` of 1 gives the sample variance, which is PyTorch's default, and 0 that of a whole
/// population. One that leaves nothing to divide by gives infinity or NaN. It is computed in f32 and
/// in one pass, and a large mean costs no precision.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2,), &[10_000_001.0f32, 10_000_002.0])?;
/// assert_eq!(ops::var(&x, Axis::<0>, 0)?.to_scalar()?, 0.25);
/// assert_eq!(ops::var(&x, Axis::<0>, 1)?.to_scalar()?, 0.5);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn var<X: AsView<Element: Real>, S>(
    x: &X,
    axes: impl AxesOf<X::Shape, Without = S>,
    correction: usize,
) -> Result<Tensor<X::Element, S>> {
    along("var", x, axes, |x| {
        let divisor = x.count().saturating_sub(correction) as f32;
        conclude(Variance { divisor }, &summarise::<Moments, _>(x)?)
    })
}

/// The logarithm of the sum of `exp(x)` along [some axes](AxesOf), which the result lacks. It is
/// computed in f32 and safe from overflow. Empty axes give negative infinity.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2,), &[1000.0f32, 1000.0])?;
/// assert!((ops::logsumexp(&x, Axis::<0>)?.to_scalar()? - 1000.693).abs() < 1e-3);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn logsumexp<X: AsView<Element: Real>, S>(
    x: &X,
    axes: impl AxesOf<X::Shape, Without = S>,
) -> Result<Tensor<X::Element, S>> {
    along("logsumexp", x, axes, |x| {
        conclude(LogOfSum, &summarise::<Exponentials, _>(x)?)
    })
}
