//! Softmax and the norms: each row is summarised, and then scaled by its summary.

mod log_softmax;
mod norm;
mod rms;
mod softmax;
mod statistics;
mod wide;

pub use log_softmax::log_softmax;
pub use rms::rms_norm;

use super::folding::{Operand, View3, agree};
use super::pipelines::Family;
use super::{AcceptsShape, Holds};
use crate::element::Real;
use crate::error::Result;
use crate::prelude::*;
use crate::{AxisOf, HasAxis};

/// A row too long for one workgroup's registers is summarised in chunks of this many elements.
const CHUNK: usize = 4096;
/// How many chunks' figures are merged at once.
const FIGURES: usize = 256;
/// A span of one row, where a literal would give an index.
const ROW: usize = 1;

/// Launches `$whole` with enough rows to a block for a few lines in each invocation, or else
/// evaluates `$chunked`, which launches no workgroup for an empty row.
macro_rules! by_width {
    ($width:expr, $module:ident::$whole:ident $arguments:tt, $chunked:expr) => {
        match $width {
            1..=8 => $module::$whole::<128>::launch $arguments,
            9..=32 => $module::$whole::<64>::launch $arguments,
            33..=128 => $module::$whole::<16>::launch $arguments,
            129..=512 => $module::$whole::<8>::launch $arguments,
            513..=1024 => $module::$whole::<4>::launch $arguments,
            1025..=2048 => $module::$whole::<2>::launch $arguments,
            2049..=16384 => $module::$whole::<1>::launch $arguments,
            _ => $chunked,
        }
    };
}
use by_width;

/// `exp(x)` over its sum along `axis`, computed in f32 and safe from overflow.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x = Tensor::from_slice(&Device::auto()?, (2, 2), &[5.0f32, 5.0, 0.0, f32::NEG_INFINITY])?;
/// assert_eq!(ops::softmax(&x, Axis::<-1>)?.to_vec()?, [0.5, 0.5, 1.0, 0.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn softmax<X>(
    x: &X,
    axis: impl AxisOf<X::Shape>,
) -> Result<Tensor<X::Element, X::Shape, X::Role>>
where
    X: AsView<Element: Real>,
{
    let (x, axis) = (x.view(), axis.index()?);
    let mut result = Tensor::unwritten(x.device(), x.shape())?;
    let nothing = Operand::of(x).nothing::<_, 1>((0,));
    normalise::<true, _>(
        Operand::of(x),
        axis,
        [nothing, nothing],
        0.0,
        Operand::of(Tensor::view_mut(&mut result).0),
    )?;
    Ok(result)
}

/// Scales each row of the last axis to mean 0 and variance 1, then by `gain` and `bias`.
///
/// `epsilon` is added to the variance. A large mean costs no precision, and a constant row gives
/// exactly `bias`.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let row = |data: [f32; 2]| Tensor::from_slice(&device, (2,), &data);
/// let y = ops::layer_norm(&row([10.0, 12.0])?, &row([2.0, 2.0])?, &row([0.0, 1.0])?, 0.0)?;
/// assert_eq!(y.to_vec()?, [-2.0, 3.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn layer_norm<F: Real, S: HasAxis<-1>, R: Role, G: AsView + Holds<F>, B: AsView + Holds<F>>(
    x: &impl AsView<Element = F, Shape = S, Role = R>,
    gain: &G,
    bias: &B,
    epsilon: f32,
) -> Result<Tensor<F, S, R>>
where
    (S::Last,): AcceptsShape<G::Shape> + AcceptsShape<B::Shape>,
{
    let (x, gain, bias) = (x.view(), Operand::<F>::same(gain), Operand::<F>::same(bias));
    let (width, name) = (
        ("x", x.shape().extents()[S::INDEX]),
        S::Last::NAME.unwrap_or("N"),
    );
    agree("layer_norm", name, width, ("gain", gain.extents[0]))?;
    agree("layer_norm", name, width, ("bias", bias.extents[0]))?;
    let mut result = Tensor::unwritten(x.device(), x.shape())?;
    let output = Operand::of(Tensor::view_mut(&mut result).0);
    normalise::<false, _>(
        Operand::of(x),
        S::INDEX,
        [gain.as_vector(), bias.as_vector()],
        epsilon,
        output,
    )?;
    Ok(result)
}

/// Puts the normalised axis last, and the rows that lie closest together before it.
fn as_rows<F: Real>(view: View3<'_, F>) -> View3<'_, F> {
    let view = view.transpose::<1, 2>();
    if view.shape().1 == 1 {
        view.transpose::<0, 1>()
    } else {
        view
    }
}

fn normalise<const SOFTMAX: bool, F: Real>(
    x: Operand<'_, F>,
    axis: usize,
    [gain, bias]: [View<'_, F, (usize,)>; 2],
    epsilon: f32,
    result: Operand<'_, F>,
) -> Result<()> {
    let (cuts, mut copy, mut unused) = ([axis, axis + 1], None, None);
    let (x, y) = (
        &as_rows(x.folded(cuts, &mut copy)?),
        &mut ViewMut(as_rows(result.folded(cuts, &mut unused)?)),
    );
    let (outer, rows, width) = x.shape();
    let device = x.device();
    // Through Vulkan, blocks of such rows measure up to 60% slower.
    if width > CHUNK && Family::of::<F>(device).is_none() {
        return wide::launch::<SOFTMAX, _>(x, [&gain, &bias], epsilon, y);
    }
    let figures = || Tensor::<f32, _>::unwritten(device, (outer, rows, width.div_ceil(CHUNK)));
    if SOFTMAX {
        return by_width!(width, softmax::normalise_rows(x, y), {
            let (mut peaks, mut totals) = (figures()?, figures()?);
            softmax::weigh_chunks::launch(x, &mut peaks, &mut totals)?;
            softmax::softmax_chunks::launch(x, &peaks, &totals, y)
        });
    }
    by_width!(width, norm::normalise_rows(x, &gain, &bias, epsilon, y), {
        let (mut centres, mut rests, mut spreads) = (figures()?, figures()?, figures()?);
        norm::measure_chunks::launch(x, &mut centres, &mut rests, &mut spreads)?;
        norm::norm_chunks::launch(x, &gain, &bias, epsilon, &centres, &rests, &spreads, y)
    })
}
