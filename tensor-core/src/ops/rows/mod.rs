//! Softmax and layer norm: each row is summarised, and then scaled by its summary.

mod kernels;
mod statistics;

use super::folding::{Operand, View3, agree};
use super::{AcceptsShape, Holds};
use crate::element::Real;
use crate::error::Result;
use crate::prelude::*;
use crate::{AxisOf, HasAxis};
use kernels::{normalise_rows, summarise_chunks};
use statistics::{CHUNK, FIGURES};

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
    // A team of invocations holds a row in its registers, a few quads each.
    macro_rules! in_teams {
        ($team:literal x $quads:literal) => {
            normalise_rows::<SOFTMAX, $team, $quads, false>::launch(x, &gain, &bias, epsilon, x, y)
        };
    }
    match width {
        ..=8 => in_teams!(2 x 1),
        9..=32 => in_teams!(4 x 2),
        33..=128 => in_teams!(16 x 2),
        129..=512 => in_teams!(32 x 4),
        513..=1024 => in_teams!(64 x 4),
        1025..=2048 => in_teams!(128 x 4),
        2049..=4096 => in_teams!(256 x 4),
        4097..=8192 => in_teams!(256 x 8),
        8193..=16384 => in_teams!(256 x 16),
        _ => {
            let mut summaries = Tensor::<f32, _>::unwritten(
                x.device(),
                (outer, rows, FIGURES * width.div_ceil(CHUNK)),
            )?;
            summarise_chunks::<SOFTMAX>::launch(x, &mut summaries)?;
            normalise_rows::<SOFTMAX, 256, 4, true>::launch(x, &gain, &bias, epsilon, &summaries, y)
        }
    }
}
