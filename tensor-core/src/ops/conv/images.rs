//! Views of a convolution's tensors, which the host code keeps with their channels first.

use super::settings::spatial;
use crate::error::Result;
use crate::ops::folding::{Operand, View3};
use crate::ops::pipelines::are_cores;
use crate::prelude::*;
use crate::shape::Extents;

pub(super) type Shape5 = (usize, usize, usize, usize, usize);
pub(super) type View4<'a, F> = View<'a, F, (usize, usize, usize, usize)>;
pub(super) type View6<'a, F> = View<'a, F, (usize, usize, usize, usize, usize, usize)>;

/// Moves the channels from last place to second, if they are last.
pub(super) fn to_first(mut figures: Extents, channels_last: bool) -> Extents {
    figures[1..].rotate_right(channels_last.into());
    figures
}

/// Undoes [`to_first`].
pub(super) fn to_layout(mut figures: Extents, channels_last: bool) -> Extents {
    figures[1..].rotate_left(channels_last.into());
    figures
}

pub(in crate::ops) fn channels_first<F>(
    mut operand: Operand<'_, F>,
    channels_last: bool,
) -> Operand<'_, F> {
    operand.extents = to_first(operand.extents, channels_last);
    operand.strides = to_first(operand.strides, channels_last);
    operand
}

/// Undoes [`channels_first`].
pub(super) fn in_layout<F>(mut operand: Operand<'_, F>, channels_last: bool) -> Operand<'_, F> {
    operand.extents = to_layout(operand.extents, channels_last);
    operand.strides = to_layout(operand.strides, channels_last);
    operand
}

/// All of `memory`, as a contiguous tensor in a layout.
pub(super) fn packed<F: Element>(
    memory: &Tensor<F, (usize,)>,
    extents: Extents,
    channels_last: bool,
) -> Operand<'_, F> {
    let mut operand = Operand::of(memory.view());
    operand.extents = to_layout(extents, channels_last);
    operand.strides = operand.extents.row_major_strides();
    channels_first(operand, channels_last)
}

/// On a card, narrow elements are gathered in runs of channels, so they are copied if those lie apart.
pub(super) fn in_runs<'a, F: Element>(
    image: Operand<'a, F>,
    copy: &'a mut Option<Tensor<F, (usize,)>>,
) -> Result<Operand<'a, F>> {
    if size_of::<F>() > 2 || image.strides[1] == 1 || are_cores(image.device()) {
        return Ok(image);
    }
    let copy = copy.insert(in_layout(image, true).copied()?);
    Ok(packed(copy, image.extents, true))
}

/// Splits channel axis `axis` into groups, and gives three spatial axes.
pub(super) fn grouped<F: Element>(
    operand: Operand<'_, F>,
    axis: usize,
    groups: usize,
) -> View6<'_, F> {
    let split = |figures: &Extents, parts: [usize; 2], filler| {
        let [z, y, x] = spatial(&figures[2..], filler);
        let [a, b, c] = match axis {
            0 => [parts[0], parts[1], figures[1]],
            _ => [figures[0], parts[0], parts[1]],
        };
        [a, b, c, z, y, x]
    };
    let per_group = operand.extents[axis] / groups;
    let stride = operand.strides[axis];
    operand.laid_out(
        split(&operand.extents, [groups, per_group], 1).into(),
        split(&operand.strides, [per_group * stride, stride], 0),
    )
}

/// `(Batch, Groups, Out, Pixels)`, from `(Batch, Channels, Pixels)`.
pub(super) fn by_pixel<F: Element>(view: View3<'_, F>, groups: usize) -> View4<'_, F> {
    let (batch, channels, pixels) = view.shape();
    let strides = view.strides();
    let outs = channels / groups;
    Operand::of(view).laid_out(
        (batch, groups, outs, pixels),
        [strides[0], outs * strides[1], strides[1], strides[2]],
    )
}
