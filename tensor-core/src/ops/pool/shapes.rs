//! The shapes that can be pooled, and what they become.

use crate::ops::{ChannelsFirst, ChannelsLast};
use crate::prelude::*;

/// A layout under which shape `S` has `RANK` spatial axes.
#[diagnostic::on_unimplemented(
    message = "this window doesn't fit a tensor of shape `{S}` in the layout `{Self}`",
    label = "expected a batch axis, a channel axis, and one axis for each extent of the window",
    note = "windows have 1, 2 or 3 axes, and the layouts are `ChannelsFirst` and `ChannelsLast`"
)]
pub trait PoolShape<S, const RANK: usize> {
    /// The shape of the result.
    type Output: Shape;
    #[doc(hidden)]
    const CHANNELS_LAST: bool;
}

/// A layout under which shape `S` has spatial axes.
#[diagnostic::on_unimplemented(
    message = "a tensor of shape `{S}` can't be pooled in the layout `{Self}`",
    label = "expected a batch axis, a channel axis, and 1, 2 or 3 spatial axes",
    note = "the layouts are `ChannelsFirst` and `ChannelsLast`"
)]
pub trait GlobalShape<S> {
    /// The batch and the channels.
    type Output: Shape;
    const CHANNELS_LAST: bool;
}

macro_rules! pool_shapes {
    ($($rank:literal: $($axis:ident $result:ident)*;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<B: Dim, C: Dim, $($axis: Dim),*> PoolShape<(B, C, $($axis),*), $rank> for ChannelsFirst {
            type Output = (B, C, $($result),*);
            const CHANNELS_LAST: bool = false;
        }

        #[diagnostic::do_not_recommend]
        impl<B: Dim, C: Dim, $($axis: Dim),*> PoolShape<(B, $($axis,)* C), $rank> for ChannelsLast {
            type Output = (B, $($result,)* C);
            const CHANNELS_LAST: bool = true;
        }

        #[diagnostic::do_not_recommend]
        impl<B: Dim, C: Dim, $($axis: Dim),*> GlobalShape<(B, C, $($axis),*)> for ChannelsFirst {
            type Output = (B, C);
            const CHANNELS_LAST: bool = false;
        }

        #[diagnostic::do_not_recommend]
        impl<B: Dim, C: Dim, $($axis: Dim),*> GlobalShape<(B, $($axis,)* C)> for ChannelsLast {
            type Output = (B, C);
            const CHANNELS_LAST: bool = true;
        }
    )*};
}

pool_shapes! {
    1: W usize;
    2: H usize W usize;
    3: D usize H usize W usize;
}
