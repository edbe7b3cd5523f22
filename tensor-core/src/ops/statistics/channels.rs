//! Batch norm and group norm, which scale each channel by figures of its own.

use super::Variance;
use super::scaling::{ByStatistics, Mean, along_channels, standardise};
use super::summaries::Moments;
use super::summarise::{conclude, summarise};
use crate::element::Real;
use crate::error::{Error, Result};
use crate::ops::Holds;
use crate::ops::elementwise::{absent, fuse};
use crate::ops::folding::{Operand, agree};
use crate::ops::operand::named;
use crate::ops::reduce::pieces::Pieces;
use crate::prelude::*;
use crate::shape::{AxesOf, AxisOf, AxisSet};

/// The shape of a bias that has a value for each of `Channels`, as the operands before it do. A wrong
/// axis fails them all, and gives one error. Being on the last operand, it waits until all are known.
#[diagnostic::on_unimplemented(
    message = "each operand of this norm needs a value for each channel, in shape `({Channels},)`",
    label = "check the axis of the channels; `with_dims` renames dimensions",
    note = "the bias has shape `{Self}`, and before it there is `{Others}`"
)]
pub trait PerChannel<Channels, Others> {}

#[diagnostic::do_not_recommend]
impl<C> PerChannel<C, (C,)> for (C,) {}
#[diagnostic::do_not_recommend]
impl<C> PerChannel<C, ((C,), (C,), (C,))> for (C,) {}

/// An axis of shape `S` other than the first.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be the axis of the channels in shape `{S}`",
    label = "expected an axis after the batch's, which is axis 0"
)]
pub trait AfterBatch<S> {
    type Channels: Dim;

    fn index(self) -> Result<usize>;
}

#[diagnostic::do_not_recommend]
impl<S, A: AxisOf<S>> AfterBatch<S> for A
where
    (Axis<0>, A): AxesOf<S>,
{
    type Channels = A::Dim;

    fn index(self) -> Result<usize> {
        AxisOf::index(self)
    }
}

/// Fails unless each of `operands` has a value for each channel of `x`.
fn check_channels<const N: usize>(
    op: &'static str,
    shape: impl Shape,
    axis: usize,
    operands: [(&'static str, usize); N],
) -> Result<()> {
    fn name<S: Shape>(_: S, axis: usize) -> &'static str {
        S::DIMS[axis].name.unwrap_or("Channels")
    }
    let channels = ("x", shape.extents()[axis]);
    let check = |operand| agree(op, name(shape, axis), channels, operand);
    operands.into_iter().try_for_each(check)
}

/// Batch norm with given statistics, as in inference: `(x - mean) / sqrt(variance + epsilon) * gain + bias`.
///
/// `axis` has the channels, and the other operands have a value for each. The statistics may be of
/// another float type than `x`. It is one pass, computed in f32.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (2, 1), &[3.0f32, 7.0])?;
/// let [mean, variance, gain, bias] = [5.0f32, 4.0, 10.0, 1.0].map(|value| Tensor::full(&device, (1,), value));
/// let y = ops::batch_norm(&x, Axis::<1>, (&mean?, &variance?), &gain?, &bias?, 0.0)?;
/// assert_eq!(y.to_vec()?, [-9.0, 11.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn batch_norm<X, C: Dim, M, V, G, B>(
    x: &X,
    axis: impl AxisOf<X::Shape, Dim = C>,
    (mean, variance): (&M, &V),
    gain: &G,
    bias: &B,
    epsilon: f32,
) -> Result<Tensor<X::Element, X::Shape, X::Role>>
where
    X: AsView<Element: Real>,
    M: AsView<Element: Real>,
    V: AsView + Holds<M::Element>,
    G: AsView + Holds<X::Element>,
    B: AsView + Holds<X::Element>,
    B::Shape: PerChannel<C, (M::Shape, V::Shape, G::Shape)>,
{
    let x = x.view();
    let axis = axis.index()?;
    let mean = Operand::of(mean.view()).as_vector();
    let variance = Operand::<M::Element>::same(variance).as_vector();
    let gain = Operand::<X::Element>::same(gain).as_vector();
    let bias = Operand::<X::Element>::same(bias).as_vector();
    let lengths = [
        ("mean", mean.len()),
        ("variance", variance.len()),
        ("gain", gain.len()),
        ("bias", bias.len()),
    ];
    check_channels("batch_norm", x.shape, axis, lengths)?;
    let inputs = (
        x.relaid(x.shape, x.offset, x.strides),
        along_channels(mean, x.shape, axis),
        Some(along_channels(variance, x.shape, axis)),
        Some(along_channels(gain, x.shape, axis)),
        Some(along_channels(bias, x.shape, axis)),
        absent(),
    );
    let y = fuse(ByStatistics { epsilon }, inputs);
    Ok(y.map_err(named("batch_norm"))?
        .with_role(X::Role::default()))
}

/// What [`batch_norm_training`] gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct BatchNormed<F: Real, S: Shape, R: Role, Channels: Dim> {
    /// The normalised tensor.
    pub output: Tensor<F, S, R>,
    /// Each channel's mean.
    pub mean: Tensor<f32, (Channels,)>,
    /// Each channel's variance, with no correction.
    pub variance: Tensor<f32, (Channels,)>,
}

/// Batch norm with the batch's own statistics, as in training: scales each channel of `axis` to mean 0
/// and variance 1 over all the other axes, then by `gain` and `bias`.
///
/// `epsilon` is added to the variance. A large mean costs no precision. Running statistics are the
/// caller's to keep, from those that come back.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (2, 1), &[3.0f32, 7.0])?;
/// let one = Tensor::ones(&device, (1,))?;
/// let normed = ops::batch_norm_training(&x, Axis::<1>, &one, &one, 0.0)?;
/// assert_eq!(normed.output.to_vec()?, [0.0, 2.0]);
/// assert_eq!((normed.mean.to_vec()?, normed.variance.to_vec()?), (vec![5.0], vec![4.0]));
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn batch_norm_training<F: Real, S: Shape, R: Role, C: Dim, G, B>(
    x: &impl AsView<Element = F, Shape = S, Role = R>,
    axis: impl AxisOf<S, Dim = C>,
    gain: &G,
    bias: &B,
    epsilon: f32,
) -> Result<BatchNormed<F, S, R, C>>
where
    G: AsView + Holds<F>,
    B: AsView + Holds<F>,
    B::Shape: PerChannel<C, G::Shape>,
{
    let op = "batch_norm_training";
    let x = x.view();
    let axis = axis.index()?;
    let gain = Operand::<F>::same(gain).as_vector();
    let bias = Operand::<F>::same(bias).as_vector();
    check_channels(
        op,
        x.shape,
        axis,
        [("gain", gain.len()), ("bias", bias.len())],
    )?;

    let mut copy = None;
    let others = AxisSet::from_fn(S::RANK, |other| other != axis);
    let pieces = Pieces::of(op, x, others, &mut copy)?;
    let moments = summarise::<Moments, _>(pieces)?;
    let divisor = pieces.count() as f32;
    let output = standardise(x, axis, (&moments, None), [gain, bias], epsilon);
    Ok(BatchNormed {
        output: output.map_err(named(op))?,
        mean: conclude(Mean, &moments)?.with_dims()?,
        variance: conclude(Variance { divisor }, &moments)?.with_dims()?,
    })
}

/// Cuts the channels of `axis` into `groups`, and scales each group of each item along axis 0 to mean 0
/// and variance 1. Each channel is then scaled by its `gain` and `bias`.
///
/// `epsilon` is added to the variance. A large mean costs no precision. A group for each channel
/// gives instance norm.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let x = Tensor::from_slice(&device, (1, 4), &[1.0f32, 3.0, 24.0, 20.0])?;
/// let gain = Tensor::ones(&device, (4,))?;
/// let bias = Tensor::zeros(&device, (4,))?;
/// let y = ops::group_norm(&x, Axis::<1>, 2, &gain, &bias, 0.0)?;
/// assert_eq!(y.to_vec()?, [-1.0, 1.0, 1.0, -1.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn group_norm<X, C: Dim, G, B>(
    x: &X,
    axis: impl AfterBatch<X::Shape, Channels = C>,
    groups: usize,
    gain: &G,
    bias: &B,
    epsilon: f32,
) -> Result<Tensor<X::Element, X::Shape, X::Role>>
where
    X: AsView<Element: Real>,
    G: AsView + Holds<X::Element>,
    B: AsView + Holds<X::Element>,
    B::Shape: PerChannel<C, G::Shape>,
{
    let op = "group_norm";
    let x = x.view();
    let axis = axis.index()?;
    let gain = Operand::<X::Element>::same(gain).as_vector();
    let bias = Operand::<X::Element>::same(bias).as_vector();
    check_groups(axis, x.shape.extents()[axis], groups)?;
    check_channels(
        op,
        x.shape,
        axis,
        [("gain", gain.len()), ("bias", bias.len())],
    )?;
    if x.is_empty() {
        return Tensor::unwritten(x.device(), x.shape);
    }

    let mut copy = None;
    let spatial = AxisSet::from_fn(X::Shape::RANK, |other| other != 0 && other != axis);
    let mut pieces = Pieces::of(op, x, spatial, &mut copy)?;
    pieces.per_result *= gain.len() / groups;
    let moments = summarise::<Moments, _>(pieces)?;
    standardise(x, axis, (&moments, Some(groups)), [gain, bias], epsilon).map_err(named(op))
}

fn check_groups(axis: usize, channels: usize, groups: usize) -> Result<()> {
    let (problem, fix) = if axis == 0 {
        (
            "axis 0 is the batch's".to_owned(),
            "give the axis of the channels, which comes after it",
        )
    } else if groups == 0 || !channels.is_multiple_of(groups) {
        (
            format!("{channels} channels can't be cut into {groups} equal groups"),
            "give a number of groups that divides the channels",
        )
    } else {
        return Ok(());
    };
    Err(Error::InvalidArgument {
        op: "group_norm",
        problem,
        fix,
    })
}
