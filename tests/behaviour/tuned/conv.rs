//! Convolution, against f64.

use tensor_core::ops::{Activation, ChannelsFirst, ChannelsLast, Conv};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Bounded, on_each_back_end, on_every_device};

use super::matmul::activated;
use super::{assert_bounded, random};

/// A convolution with three spatial axes; a 2-D one has a depth of 1.
#[derive(Clone, Copy)]
pub struct Case {
    pub batch: usize,
    pub channels: (usize, usize),
    pub groups: usize,
    pub size: [usize; 3],
    pub taps: [usize; 3],
    pub stride: [usize; 3],
    pub padding: [usize; 3],
    pub dilation: [usize; 3],
}

pub const PLAIN: Case = Case {
    batch: 2,
    channels: (12, 20),
    groups: 1,
    size: [1, 7, 9],
    taps: [1, 3, 3],
    stride: [1; 3],
    padding: [0, 1, 1],
    dilation: [1; 3],
};

fn coordinates(at: usize, [_, height, width]: [usize; 3]) -> [usize; 3] {
    [at / width / height, at / width % height, at % width]
}

impl Case {
    /// The result with its channels first, from an input and a filter with theirs first.
    pub fn expected(&self, input: &[f64], filter: &[f64]) -> Vec<Bounded> {
        let Case {
            batch,
            channels: (ins, outs),
            groups,
            size,
            taps,
            stride,
            padding,
            dilation,
        } = *self;
        let result = [0, 1, 2].map(|axis| {
            (size[axis] + 2 * padding[axis] - dilation[axis] * (taps[axis] - 1) - 1) / stride[axis]
                + 1
        });
        let [pixels, volume, tap_count] =
            [result, size, taps].map(|extents| extents.iter().product::<usize>());
        let sum = |at: usize| {
            let image = at / pixels / outs;
            let out = at / pixels % outs;
            let pixel = coordinates(at % pixels, result);
            let mut terms = Vec::with_capacity(tap_count * ins);
            for (number, tap) in (0..tap_count).map(|number| (number, coordinates(number, taps))) {
                let place = (0..3).try_fold(0, |place, axis| {
                    let along = (pixel[axis] * stride[axis] + tap[axis] * dilation[axis])
                        .checked_sub(padding[axis])?;
                    (along < size[axis]).then_some(place * size[axis] + along)
                });
                let Some(place) = place else { continue };
                for channel in 0..ins / groups {
                    let source = image * ins + out / (outs / groups) * (ins / groups) + channel;
                    terms.push(
                        input[source * volume + place]
                            * filter[(out * (ins / groups) + channel) * tap_count + number],
                    );
                }
            }
            Bounded::sum(terms)
        };
        (0..batch * outs * pixels).map(sum).collect()
    }

    /// Checks it, and gives the rows of the kernel's tile.
    pub fn check<F: Float>(&self, device: &Device) -> Result<Option<usize>> {
        let Case {
            batch,
            channels: (ins, outs),
            groups,
            size: [d, h, w],
            taps: [z, y, x],
            ..
        } = *self;
        let ((input, inputs), (filter, weights)) = (
            random::<F, _>(device, (batch, ins, d, h, w), 1)?,
            random(device, (outs, ins / groups, z, y, x), 2)?,
        );
        let conv = Conv::grouped(&input, &filter, (ChannelsFirst, ChannelsFirst), groups);
        let conv = conv
            .stride(self.stride)
            .padding(self.padding)
            .dilation(self.dilation);
        assert_bounded(&conv.run()?, &self.expected(&inputs, &weights));
        Ok(conv.describe()?.tile.map(|tile| tile[0]))
    }
}

/// Two pictures of 6 x 7, under filters of 3 x 3 and without padding.
pub fn of_pictures(channels: (usize, usize), input: &[f64], filter: &[f64]) -> Vec<Bounded> {
    Case {
        channels,
        size: [1, 6, 7],
        padding: [0; 3],
        ..PLAIN
    }
    .expected(input, filter)
}

#[test]
fn strides_padding_dilation_and_groups_are_right() {
    let deep = Case {
        size: [5, 6, 7],
        taps: [2, 3, 2],
        stride: [2, 1, 3],
        padding: [1, 2, 0],
        dilation: [1, 2, 3],
        ..PLAIN
    };
    let cases = [
        PLAIN,
        deep,
        Case { groups: 2, ..deep },
        Case {
            channels: (6, 12),
            groups: 6,
            ..deep
        },
        Case {
            taps: [1; 3],
            padding: [0; 3],
            ..PLAIN
        },
        Case { batch: 0, ..PLAIN },
        Case {
            channels: (0, 20),
            ..PLAIN
        },
    ];
    on_every_device(|device| {
        cases
            .iter()
            .try_for_each(|case| case.check::<f32>(device).map(drop))?;
        PLAIN.check::<f16>(device).map(drop)
    });
}

#[test]
fn large_tiles_are_right_at_ragged_edges() {
    on_each_back_end(|device| {
        let few = Case {
            channels: (3, 70),
            ..PLAIN
        }
        .check::<f32>(device)?;
        let rows = Case {
            batch: 48,
            channels: (9, 132),
            size: [1, 11, 12],
            taps: [1, 1, 3],
            padding: [0, 0, 1],
            ..PLAIN
        }
        .check::<f32>(device)?;
        assert!([few, rows] == [Some(64), Some(128)] || super::is_native(device));
        Ok(())
    });
}

#[test]
fn channels_can_come_last_with_everything_fused() {
    on_every_device(|device| {
        let ((input, inputs), (filter, weights)) = (
            random::<f32, _>(device, (2, 12, 7, 9), 1)?,
            random(device, (20, 12, 3, 3), 2)?,
        );
        let ((bias, biases), (addend, addends)) =
            (random(device, (20,), 3)?, random(device, (2, 7, 9, 20), 4)?);
        let sums = PLAIN.expected(&inputs, &weights);
        let fused = |at: usize| {
            let sum = sums[(at / 1260 * 20 + at % 20) * 63 + at / 20 % 63];
            activated(sum.plus(biases[at % 20]).plus(addends[at]), |x| x.max(0.0))
        };
        let expected: Vec<Bounded> = (0..sums.len()).map(fused).collect();
        let [input, filter_last] = [&input, &filter].map(|x| {
            x.view()
                .transpose::<1, 2>()
                .transpose::<2, 3>()
                .contiguous()
        });
        let (input, filter_last) = (input?, filter_last?);
        let mixed = Conv::with_layouts(&input, &filter, (ChannelsLast, ChannelsFirst));
        for conv in [
            mixed,
            Conv::with_layouts(&input, &filter_last, (ChannelsLast, ChannelsLast)),
        ] {
            assert_bounded(
                &conv
                    .padding([1, 1])
                    .bias(&bias)
                    .add(&addend)
                    .activation(Activation::Relu)
                    .run()?,
                &expected,
            );
        }
        Ok(())
    });
}

#[test]
fn impossible_geometry_is_an_error() -> Result<()> {
    let device = Device::cpu();
    let (input, filter) = (
        Tensor::<f32, _>::zeros(&device, (1, 4, 2))?,
        Tensor::zeros(&device, (8, 4, 3))?,
    );
    let problem = |result: Result<_>| match result {
        Err(Error::InvalidArgument { problem, .. }) => problem,
        other => panic!("{other:?}"),
    };
    assert!(problem(Conv::new(&input, &filter).run()).starts_with("the filter's 3 taps span 3"));
    assert_eq!(
        problem(Conv::new(&input, &filter).padding([1]).stride([0]).run()),
        "the stride is [0]"
    );
    assert_eq!(
        problem(Conv::grouped(&input, &filter, (ChannelsFirst, ChannelsFirst), 3).run()),
        "4 input and 8 output channels don't make 3 groups"
    );
    let result = Conv::grouped(&input, &filter, (ChannelsFirst, ChannelsFirst), 2).run();
    assert!(matches!(
        result,
        Err(Error::ExtentMismatch {
            expected: 2,
            found: 4,
            ..
        })
    ));
    Ok(())
}

#[test]
fn a_convolution_describes_itself() -> Result<()> {
    let device = Device::cpu();
    let (input, filter) = (
        Tensor::<f16, _>::zeros(&device, (1, 5, 5, 16))?,
        Tensor::zeros(&device, (8, 16, 1, 1))?,
    );
    let description = Conv::with_layouts(&input, &filter, (ChannelsLast, ChannelsFirst))
        .padding([0, 2])
        .describe()?;
    let expected = "convolution\n├─ input: f16, [1, 5, 5, 16], channels last\n├─ filter: f16, [8, 16, 1, 1], channels first\n\
                    ├─ padding: [0, 2]\n├─ tile: 32 x 32 x 16\n├─ activation: Identity\n└─ specialisation: 1 x 1";
    assert_eq!(description.to_string(), expected);
    Ok(())
}
