//! The pass that scales each element by the figures of its channel.

use super::summaries::{FIGURES, Figures, Moments, Summary};
use super::summarise::{Statistic, Summaries};
use crate::element::Real;
use crate::error::Result;
use crate::lang::exactly;
use crate::ops::elementwise::{Elementwise, absent, fuse};
use crate::prelude::*;

#[derive(Clone, Copy, DeviceValue)]
pub struct Mean;

#[device_fn]
impl Statistic for Mean {
    fn of(self, figures: Figures) -> f32 {
        let moments = Moments::from_line(figures);
        select(moments.count > 0.0, moments.centre, f32::NAN)
    }
}

#[derive(Clone, Copy, DeviceValue)]
pub struct ByStatistics {
    pub epsilon: f32,
}

#[device_fn]
#[diagnostic::do_not_recommend]
impl<F: Real, P: Real> Elementwise<(F, P, P, F, F)> for ByStatistics {
    type Output = F;

    fn apply(self, (x, mean, variance, gain, bias): (F, P, P, F, F)) -> F {
        let scale = (variance as f32 + self.epsilon).rsqrt() * gain as f32;
        (exactly(x as f32 - mean as f32) * scale + bias as f32) as F
    }
}

#[derive(Clone, Copy, DeviceValue)]
struct ByTerms;

#[device_fn]
#[diagnostic::do_not_recommend]
impl<F: Real> Elementwise<(F, f32, f32, f32)> for ByTerms {
    type Output = F;

    fn apply(self, (x, centre, scale, shift): (F, f32, f32, f32)) -> F {
        (exactly(x as f32 - centre) * scale + shift) as F
    }
}

/// Writes what [`ByTerms`] needs for each channel of each item. Each `width` channels in turn share
/// their moments.
#[kernel(requires(width > 0))]
fn channel_terms<F: Real, Items, Channels, Groups>(
    moments: &Tensor<Line<f32, FIGURES>, (Groups, Fixed<FIGURES>)>,
    width: u32,
    gain: &Tensor<F, (Channels,)>,
    bias: &Tensor<F, (Channels,)>,
    epsilon: f32,
    #[each] centres: &mut Tensor<f32, (Items, Channels)>,
    #[each] scales: &mut Tensor<f32, (Items, Channels)>,
    #[each] shifts: &mut Tensor<f32, (Items, Channels)>,
) {
    let (item, channel) = centres.index();
    let group = (item as u32 * Channels + channel as u32) / width;
    let own = Moments::from_line(moments[(group, 0)]);
    let scale = (own.spread.fast_div(own.count) + epsilon).rsqrt() * gain[channel] as f32;
    centres.write(own.centre);
    scales.write(scale);
    shifts.write(bias[channel] as f32 - own.rest * scale);
}

/// A value for each channel, repeated along the other axes of `shape`.
pub fn along_channels<E, S: Shape>(
    values: View<'_, E, (usize,)>,
    shape: S,
    axis: usize,
) -> View<'_, E, S> {
    let mut strides = shape.extents();
    strides.fill(0);
    strides[axis] = values.strides[0];
    values.relaid(shape, values.offset, strides)
}

/// Scales `x` by its `moments`, which are those of each of the `groups` of each item along axis 0, or
/// without groups those of each channel.
pub fn standardise<F: Real, S: Shape, R: Role, L>(
    x: View<'_, F, S, R, L>,
    axis: usize,
    (moments, groups): (&Summaries, Option<usize>),
    [gain, bias]: [View<'_, F, (usize,)>; 2],
    epsilon: f32,
) -> Result<Tensor<F, S, R>> {
    let channels = gain.len();
    let mut strides = x.shape.extents();
    let items = groups.map_or(1, |_| strides[0]);
    let width = groups.map_or(1, |groups| channels / groups) as u32;
    let term = || Tensor::unwritten(x.device(), (items, channels));
    let mut terms: [Tensor<f32, _>; 3] = [term()?, term()?, term()?];
    let [centres, scales, shifts] = &mut terms;
    channel_terms::launch(
        moments, width, &gain, &bias, epsilon, centres, scales, shifts,
    )?;

    strides.fill(0);
    strides[0] = groups.map_or(0, |_| channels);
    strides[axis] = 1;
    let [centres, scales, shifts] = terms
        .each_ref()
        .map(|term| term.view().relaid(x.shape, 0, strides));
    let x = x.relaid(x.shape, x.offset, x.strides);
    let y = fuse(
        ByTerms,
        (x, centres, Some(scales), Some(shifts), absent(), absent()),
    )?;
    Ok(y.with_role(R::default()))
}
