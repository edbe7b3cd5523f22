//! The gradients of a convolution with filters of 3 x 3 and a padding of 1.
//!
//! The sizes are the batch, the input channels, the side and the filters.

use tensor_core::Result;
use tensor_core::ops::{ChannelsLast, ConvFilterGradient, ConvInputGradient, Gradient};
use tensor_core::prelude::*;

use crate::data::input;
use crate::measure::{Outcome, measure};

/// A batch of square images, or of filters.
#[derive(Clone, Copy)]
struct Images {
    count: usize,
    channels: usize,
    side: usize,
    has_channels_last: bool,
}

impl Images {
    /// The input, the filter and the result.
    fn all(sizes: &[usize], has_channels_last: bool) -> [Self; 3] {
        let [batch, channels, side, filters] = [0, 1, 2, 3].map(|place| sizes[place]);
        let shapes = [
            [batch, channels, side],
            [filters, channels, 3],
            [batch, filters, side],
        ];
        shapes.map(|[count, channels, side]| Self {
            count,
            channels,
            side,
            has_channels_last,
        })
    }

    fn shape(self) -> (usize, usize, usize, usize) {
        match self.has_channels_last {
            true => (self.count, self.side, self.side, self.channels),
            false => (self.count, self.channels, self.side, self.side),
        }
    }

    fn place(self, number: usize, channel: usize, pixel: usize) -> usize {
        let pixels = self.side * self.side;
        match self.has_channels_last {
            true => (number * pixels + pixel) * self.channels + channel,
            false => (number * self.channels + channel) * pixels + pixel,
        }
    }

    /// Undoes [`place`](Self::place).
    fn index(self, place: usize) -> [usize; 3] {
        let pixels = self.side * self.side;
        let number = place / pixels / self.channels;
        match self.has_channels_last {
            true => [
                number,
                place % self.channels,
                place / self.channels % pixels,
            ],
            false => [number, place / pixels % self.channels, place % pixels],
        }
    }

    /// The pixel under a tap of the filter centred on `pixel`, unless that is padding.
    fn under(self, pixel: usize, tap: usize) -> Option<usize> {
        let inside = |centre: usize, offset: usize| {
            let place = (centre + offset).checked_sub(1)?;
            (place < self.side).then_some(place)
        };
        Some(inside(pixel / self.side, tap / 3)? * self.side + inside(pixel % self.side, tap % 3)?)
    }
}

/// By the input.
pub fn conv2d_data<F: Float, const HAS_CHANNELS_LAST: bool>(
    device: &Device,
    sizes: &[usize],
) -> Result<Outcome> {
    let [x, w, y] = Images::all(sizes, HAS_CHANNELS_LAST);
    let (filter, weights) = input::<F, _>(device, w.shape(), 2)?;
    let (gradient, slopes) = input::<F, _>(device, y.shape(), 3)?;
    let gradient = gradient.with_role(Gradient);
    let expected = |at: usize| {
        let [image, channel, pixel] = x.index(at);
        let term = |step: usize| {
            let [out, tap] = [step / 9, step % 9];
            let slope = slopes.at(y.place(image, out, y.under(pixel, 8 - tap)?));
            Some(slope * weights.at(w.place(out, channel, tap)))
        };
        (0..y.channels * 9).filter_map(term).sum()
    };
    let op = if HAS_CHANNELS_LAST {
        ConvInputGradient::with_layouts(x.shape(), &filter, &gradient, (ChannelsLast, ChannelsLast))
    } else {
        ConvInputGradient::new(x.shape(), &filter, &gradient)
    };
    measure(device, || op.padding([1, 1]).run(), expected)
}

/// By the filter.
pub fn conv2d_filter<F: Float, const HAS_CHANNELS_LAST: bool>(
    device: &Device,
    sizes: &[usize],
) -> Result<Outcome> {
    let [x, w, y] = Images::all(sizes, HAS_CHANNELS_LAST);
    let (images, inputs) = input::<F, _>(device, x.shape(), 1)?;
    let (gradient, slopes) = input::<F, _>(device, y.shape(), 3)?;
    let gradient = gradient.with_role(Gradient);
    let pixels = y.side * y.side;
    let expected = |at: usize| {
        let [out, channel, tap] = w.index(at);
        let term = |step: usize| {
            let [image, pixel] = [step / pixels, step % pixels];
            let input = inputs.at(x.place(image, channel, x.under(pixel, tap)?));
            Some(input * slopes.at(y.place(image, out, pixel)))
        };
        (0..y.count * pixels).filter_map(term).sum()
    };
    let op = if HAS_CHANNELS_LAST {
        ConvFilterGradient::with_layouts(
            &images,
            w.shape(),
            &gradient,
            (ChannelsLast, ChannelsLast),
        )
    } else {
        ConvFilterGradient::new(&images, w.shape(), &gradient)
    };
    measure(device, || op.padding([1, 1]).run(), expected)
}
