//! Convolution with filters of 3 x 3 and a padding of 1.

use tensor_core::Result;
use tensor_core::ops::{ChannelsFirst, ChannelsLast, Conv};
use tensor_core::prelude::*;

use crate::data::input;
use crate::measure::{Outcome, measure};

/// The sizes are the batch, the input channels, the side and the filters.
pub fn conv2d<F: Float, const HAS_CHANNELS_LAST: bool>(
    device: &Device,
    sizes: &[usize],
) -> Result<Outcome> {
    let (batch, channels, side, filters) = (sizes[0], sizes[1], sizes[2], sizes[3]);
    let shape = |count, side| match HAS_CHANNELS_LAST {
        true => (count, side, side, channels),
        false => (count, channels, side, side),
    };
    let place = |number: usize, channel: usize, pixel: usize, pixels: usize| match HAS_CHANNELS_LAST
    {
        true => (number * pixels + pixel) * channels + channel,
        false => (number * channels + channel) * pixels + pixel,
    };
    let (images, inputs) = input::<F, _>(device, shape(batch, side), 1)?;
    let (filter, weights) = input::<F, _>(device, shape(filters, 3), 2)?;
    let pixels = side * side;
    let expected = |at: usize| {
        let (out, pixel) = match HAS_CHANNELS_LAST {
            true => (at % filters, at / filters % pixels),
            false => (at / pixels % filters, at % pixels),
        };
        let term = |step: usize| {
            let (channel, tap) = (step / 9, step % 9);
            let inside = |centre: usize, offset: usize| {
                (centre + offset)
                    .checked_sub(1)
                    .filter(|&place| place < side)
            };
            let under = inside(pixel / side, tap / 3)? * side + inside(pixel % side, tap % 3)?;
            let input = inputs.at(place(at / pixels / filters, channel, under, pixels));
            Some(input * weights.at(place(out, channel, tap, 9)))
        };
        (0..channels * 9).filter_map(term).sum()
    };
    let conv = match HAS_CHANNELS_LAST {
        true => Conv::with_layouts(&images, &filter, (ChannelsLast, ChannelsLast)),
        false => Conv::with_layouts(&images, &filter, (ChannelsFirst, ChannelsFirst)),
    };
    measure(device, || conv.padding([1, 1]).run(), expected)
}
