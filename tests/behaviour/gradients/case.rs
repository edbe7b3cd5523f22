//! A convolution as a list of its products, from which every direction follows.

use tensor_core::Result;
use tensor_core::numbers::Real;
use tensor_core::prelude::*;
use tests::Random;

pub type Shape5 = (usize, usize, usize, usize, usize);

/// It has three spatial axes; a 2-D one has a depth of 1.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub batch: usize,
    pub ins: usize,
    pub outs: usize,
    pub groups: usize,
    pub size: [usize; 3],
    pub taps: [usize; 3],
    pub stride: [usize; 3],
    pub before: [usize; 3],
    pub after: [usize; 3],
    pub dilation: [usize; 3],
}

pub const PLAIN: Case = Case {
    batch: 2,
    ins: 9,
    outs: 11,
    groups: 1,
    size: [1, 7, 9],
    taps: [1, 3, 3],
    stride: [1; 3],
    before: [0, 1, 1],
    after: [0, 1, 1],
    dilation: [1; 3],
};

/// Along its last axis the stride and the dilation share a factor, so no tap reaches some positions.
pub const DEEP: Case = Case {
    size: [5, 6, 13],
    taps: [3, 2, 3],
    stride: [2, 3, 4],
    before: [1, 4, 0],
    after: [0, 2, 3],
    dilation: [1, 2, 2],
    ..PLAIN
};

/// Every index of an array, in row-major order.
pub fn indices<const N: usize>(extents: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    (0..extents.iter().product()).map(move |mut place: usize| {
        let mut index = [0; N];
        for axis in (0..N).rev() {
            index[axis] = place % extents[axis];
            place /= extents[axis];
        }
        index
    })
}

pub fn flat<const N: usize>(extents: [usize; N], index: [usize; N]) -> usize {
    (0..N).fold(0, |place, axis| place * extents[axis] + index[axis])
}

/// Values on the host, with their channels first.
#[derive(Clone)]
pub struct Array {
    pub extents: [usize; 5],
    pub values: Vec<f64>,
}

impl Array {
    /// Quarters from -2 to 2, whose products sum exactly in `f32` in any order.
    pub fn exact(extents: [usize; 5], seed: u64) -> Self {
        let mut random = Random::new(seed);
        let values = indices(extents).map(|_| random.below(17) as f64 / 4.0 - 2.0);
        Self {
            extents,
            values: values.collect(),
        }
    }

    fn laid_out<F: Real>(&self, is_last: bool) -> (Shape5, Vec<F>) {
        let mut extents = self.extents;
        extents[1..].rotate_left(is_last.into());
        let values = indices(extents).map(|mut index| {
            index[1..].rotate_right(is_last.into());
            F::from_f32(self.values[flat(self.extents, index)] as f32)
        });
        (extents.into(), values.collect())
    }

    pub fn tensor<F: Real>(&self, device: &Device, is_last: bool) -> Result<Tensor<F, Shape5>> {
        let (shape, values) = self.laid_out(is_last);
        Tensor::from_slice(device, shape, &values)
    }

    /// Fails unless `found` has these values, each rounded once.
    #[track_caller]
    pub fn assert_is<F: Real, S: Shape, R>(&self, found: &Tensor<F, S, R>, is_last: bool) {
        let expected = self.laid_out::<F>(is_last).1;
        let found = found.to_vec().unwrap();
        assert_eq!(found.len(), expected.len());
        for (place, (found, expected)) in found.into_iter().zip(expected).enumerate() {
            assert_eq!(found.to_f32(), expected.to_f32(), "at {place}");
        }
    }
}

impl Case {
    /// Those of the input, the filter and the result.
    pub fn extents(&self) -> [[usize; 5]; 3] {
        let places = [0, 1, 2].map(|axis| {
            let padded = self.before[axis] + self.size[axis] + self.after[axis];
            (padded - self.dilation[axis] * (self.taps[axis] - 1) - 1) / self.stride[axis] + 1
        });
        let join = |lead, channels, [z, y, x]: [usize; 3]| [lead, channels, z, y, x];
        [
            join(self.batch, self.ins, self.size),
            join(self.outs, self.ins / self.groups, self.taps),
            join(self.batch, self.outs, places),
        ]
    }

    /// An input, a filter and a gradient by the result.
    pub fn operands(&self) -> [Array; 3] {
        let extents = self.extents();
        [0, 1, 2].map(|side| Array::exact(extents[side], side as u64))
    }

    /// The derivatives of `<conv(input, filter), gradient>` by each of the three: the gradients by
    /// the input and by the filter, and the forward result.
    pub fn derivatives(&self, operands: &[Array; 3]) -> [Array; 3] {
        let extents = self.extents();
        let [input, filter, result] = extents;
        let mut sums = operands.clone();
        sums.iter_mut().for_each(|sum| sum.values.fill(0.0));
        let taps = Vec::from_iter(indices(self.taps));
        for (at_result, [image, out, pixel @ ..]) in indices(result).enumerate() {
            let first_channel = out / (self.outs / self.groups) * filter[1];
            for (number, tap) in taps.iter().enumerate() {
                let under = (0..3).try_fold(0, |place, axis| {
                    let padded = pixel[axis] * self.stride[axis] + tap[axis] * self.dilation[axis];
                    let along = padded.checked_sub(self.before[axis])?;
                    (along < self.size[axis]).then_some(place * self.size[axis] + along)
                });
                let Some(under) = under else { continue };
                let first = flat(input, [image, first_channel, 0, 0, 0]) + under;
                let volume: usize = self.size.iter().product();
                for channel in 0..filter[1] {
                    let at_input = first + channel * volume;
                    let at_filter = (out * filter[1] + channel) * taps.len() + number;
                    let x = operands[0].values[at_input];
                    let w = operands[1].values[at_filter];
                    let y = operands[2].values[at_result];
                    sums[0].values[at_input] += w * y;
                    sums[1].values[at_filter] += x * y;
                    sums[2].values[at_result] += x * w;
                }
            }
        }
        sums
    }
}

/// Whether the images and the filter have their channels last.
pub type Layouts = [bool; 2];
pub const FIRST: Layouts = [false, false];
pub const MIXED: Layouts = [true, false];
pub const LAST: Layouts = [true, true];

/// An op's `grouped`, under layouts that are a value, with all of a case's options.
macro_rules! configured {
    ($op:ident($($argument:expr),*), $case:expr, $layouts:expr) => {{
        use tensor_core::ops::{ChannelsFirst, ChannelsLast};
        let op = match $layouts {
            [false, _] => $op::grouped($($argument),*, (ChannelsFirst, ChannelsFirst), $case.groups),
            [true, false] => $op::grouped($($argument),*, (ChannelsLast, ChannelsFirst), $case.groups),
            [true, true] => $op::grouped($($argument),*, (ChannelsLast, ChannelsLast), $case.groups),
        };
        op.stride($case.stride).uneven_padding($case.before, $case.after).dilation($case.dilation)
    }};
}
pub(super) use configured;
