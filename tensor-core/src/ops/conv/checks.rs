//! What the gradients and the transposed convolution ask of their tensors.

use super::layouts::shape;
use super::{ChannelsFirst, ChannelsLast, Gradient};
use crate::error::{Error, Result};
use crate::gate::{Check, Never, Pass};
use crate::ops::folding::Operand;
use crate::prelude::*;

#[diagnostic::on_unimplemented(
    message = "the gradient by a convolution's result must have role `Gradient`, but this tensor has `{Found}`",
    label = "are two arguments swapped? The order is the input, the filter and the gradient",
    note = "a tensor gets that role from `.with_role(ops::Gradient)`"
)]
pub trait GradientRole<Found> {
    type Ok;
}

#[diagnostic::on_unimplemented(
    message = "a gradient of shape `{Self}` doesn't fit a convolution whose result has shape `{Forward}`",
    label = "expected the input's batch and the filter's output channels, in the input's layout"
)]
pub trait GradientShapes<Layouts, Forward> {}

#[diagnostic::on_unimplemented(
    message = "a filter of shape `{Filter}` doesn't fit a transposed convolution of an input of shape `{Input}`",
    label = "the filter's first axis must be the input's channels, in the place that `{Self}` says",
    note = "both have a rank of 3, 4 or 5; with channels first they are `(Batch, In, ..)` and `(In, Out, ..)`"
)]
pub trait TransposedShapes<Input, Filter> {
    /// The result's shape, its channels, and an array with an item for each spatial axis.
    type Parts;
    /// The same where the filter has the output channels of only one group.
    type Grouped;
}

#[diagnostic::do_not_recommend]
impl GradientRole<Gradient> for Check {
    type Ok = Pass;
}

macro_rules! shapes {
    ($(($input:ident, $filter:ident)),*) => {$(
        shapes!(@rank 1, $input, $filter, X TapsX usize);
        shapes!(@rank 2, $input, $filter, Y TapsY usize, X TapsX usize);
        shapes!(@rank 3, $input, $filter, Z TapsZ usize, Y TapsY usize, X TapsX usize);
    )*};
    (@rank $rank:literal, $input:ident, $filter:ident, $($axis:ident $taps:ident $result:ty),*) => {
        #[diagnostic::do_not_recommend]
        impl<B: Dim, Out: Dim, $($axis: Dim),*>
            GradientShapes<($input, $filter), shape!($input, B, Out, $($result),*)> for shape!($input, B, Out, $($axis),*)
        {
        }

        #[diagnostic::do_not_recommend]
        impl<B: Dim, In: Dim, Out: Dim, $($axis: Dim, $taps: Dim),*>
            TransposedShapes<shape!($input, B, In, $($axis),*), shape!($filter, In, Out, $($taps),*)> for ($input, $filter)
        {
            type Parts = (shape!($input, B, Out, $($result),*), Out, [usize; $rank]);
            type Grouped = (shape!($input, B, usize, $($result),*), usize, [usize; $rank]);
        }
    };
}

shapes!(
    (ChannelsFirst, ChannelsFirst),
    (ChannelsLast, ChannelsFirst),
    (ChannelsLast, ChannelsLast)
);

/// Keeps each check open until rustc has seen the argument, whose type it would otherwise infer.
macro_rules! keep_open {
    ($($unknown:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl GradientRole<$unknown> for Check {
            type Ok = Never;
        }

        #[diagnostic::do_not_recommend]
        impl<S, Layouts> GradientShapes<Layouts, $unknown> for S {}

        #[diagnostic::do_not_recommend]
        impl<Input, Layouts> TransposedShapes<Input, $unknown> for Layouts {
            type Parts = ();
            type Grouped = ();
        }
    )*};
}

keep_open!(Never, Pass);

/// A launch would report this under the names of a forward convolution's operands.
pub(super) fn same_device<F: Element>(
    (first, one): (&'static str, Operand<'_, F>),
    (argument, other): (&'static str, Operand<'_, F>),
) -> Result<()> {
    if one.device() == other.device() {
        return Ok(());
    }
    Err(Error::DeviceMismatch {
        kernel: "convolution",
        first,
        argument,
    })
}
