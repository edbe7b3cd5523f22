//! Where a convolution's tensors have their channels, and the shapes that go with that.

use crate::prelude::*;

/// The channels come before the spatial axes, as in `(Batch, Channels, Height, Width)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ChannelsFirst;

/// The channels come last, as in `(Batch, Height, Width, Channels)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ChannelsLast;

/// The layouts of a convolution's input and filter, as a pair.
#[diagnostic::on_unimplemented(
    message = "a convolution doesn't support the layouts `{Self}`",
    label = "expected those of the input and the filter",
    note = "they can be `(ChannelsFirst, ChannelsFirst)`, `(ChannelsLast, ChannelsFirst)` or `(ChannelsLast, ChannelsLast)`"
)]
pub trait ConvLayouts {
    /// `Self`. Going through it spares an unsupported pair a second error.
    #[doc(hidden)]
    type Checked;
    #[doc(hidden)]
    const CHANNELS_LAST: [bool; 2];
}

/// Layouts under which a filter of shape `Filter` fits an input of shape `Input`.
#[diagnostic::on_unimplemented(
    message = "a filter of shape `{Filter}` doesn't fit an input of shape `{Input}`",
    label = "their input channels must be one dimension, in the places that `{Self}` says",
    note = "both have a rank of 3, 4 or 5; with channels first they are `(Batch, In, ..)` and `(Out, In, ..)`"
)]
pub trait ConvShapes<Input, Filter> {
    /// The result's shape, its channels, and an array with an item for each spatial axis.
    #[doc(hidden)]
    type Parts;
}

/// As [`ConvShapes`], where the filter has the input channels of one group.
#[diagnostic::on_unimplemented(
    message = "a filter of shape `{Filter}` doesn't fit an input of shape `{Input}`",
    label = "both must have one rank: 3, 4 or 5"
)]
pub trait GroupedConvShapes<Input, Filter> {
    #[doc(hidden)]
    type Parts;
}

/// A shape of `$lead`, channels and spatial axes, in a layout.
macro_rules! shape {
    (ChannelsFirst, $lead:ty, $channels:ty, $($spatial:ty),*) => { ($lead, $channels, $($spatial),*) };
    (ChannelsLast, $lead:ty, $channels:ty, $($spatial:ty),*) => { ($lead, $($spatial,)* $channels) };
}
pub(super) use shape;

macro_rules! layouts {
    ($(($input:ident, $filter:ident) = $channels_last:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl ConvLayouts for ($input, $filter) {
            type Checked = Self;
            const CHANNELS_LAST: [bool; 2] = $channels_last;
        }

        layouts!(@rank 1, $input, $filter, X TapsX usize);
        layouts!(@rank 2, $input, $filter, Y TapsY usize, X TapsX usize);
        layouts!(@rank 3, $input, $filter, Z TapsZ usize, Y TapsY usize, X TapsX usize);
    )*};
    (@rank $rank:literal, $input:ident, $filter:ident, $($axis:ident $taps:ident $result:ty),*) => {
        #[diagnostic::do_not_recommend]
        impl<B: Dim, In: Dim, Out: Dim, $($axis: Dim, $taps: Dim),*>
            ConvShapes<shape!($input, B, In, $($axis),*), shape!($filter, Out, In, $($taps),*)> for ($input, $filter)
        {
            type Parts = (shape!($input, B, Out, $($result),*), Out, [usize; $rank]);
        }

        #[diagnostic::do_not_recommend]
        impl<B: Dim, In: Dim, Group: Dim, Out: Dim, $($axis: Dim, $taps: Dim),*>
            GroupedConvShapes<shape!($input, B, In, $($axis),*), shape!($filter, Out, Group, $($taps),*)> for ($input, $filter)
        {
            type Parts = (shape!($input, B, Out, $($result),*), Out, [usize; $rank]);
        }
    };
}

layouts! {
    (ChannelsFirst, ChannelsFirst) = [false, false];
    (ChannelsLast, ChannelsFirst) = [true, false];
    (ChannelsLast, ChannelsLast) = [true, true];
}

// Keeps the check open until rustc has seen the filter's shape, which it would otherwise infer.
#[diagnostic::do_not_recommend]
#[doc(hidden)]
impl<Input, Layouts> ConvShapes<Input, crate::gate::Never> for Layouts {
    type Parts = ();
}

#[diagnostic::do_not_recommend]
#[doc(hidden)]
impl<Input, Layouts> ConvShapes<Input, crate::gate::Pass> for Layouts {
    type Parts = ();
}
