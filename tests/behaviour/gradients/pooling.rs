//! Pooling with dilation, `ceil_mode` and any padding, and global pooling.

use tensor_core::ops::{ChannelsFirst, ChannelsLast, Pool};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Bounded, Random, assert_each_within, on_each_back_end, on_every_device};

use super::case::{Array, flat, indices};

#[derive(Clone, Copy, Debug)]
struct Side {
    extent: usize,
    size: usize,
    stride: usize,
    dilation: usize,
    before: usize,
    after: usize,
}

impl Side {
    /// For each window, its taps within the padded axis, with `None` for padding.
    fn windows(self, rounds_up: bool) -> Vec<Vec<Option<usize>>> {
        let end = self.before + self.extent;
        let padded = end + self.after;
        let reach = (self.size - 1) * self.dilation + 1;
        let is_kept = |&start: &usize| {
            start + reach <= padded
                || rounds_up && start < end && start + reach < padded + self.stride
        };
        let taps = |start| {
            let places = (start..padded).step_by(self.dilation).take(self.size);
            let own = |place| {
                (self.before..end)
                    .contains(&place)
                    .then(|| place - self.before)
            };
            places.map(own).collect()
        };
        let starts = (0..).step_by(self.stride);
        starts.take_while(is_kept).map(taps).collect()
    }
}

/// Each window's elements, and its count with the padding.
fn windows(x: &Array, axes: [Side; 3], rounds_up: bool) -> Vec<(Vec<f64>, usize)> {
    let [z, y, w] = axes.map(|axis| axis.windows(rounds_up));
    let all = indices([x.extents[0], x.extents[1], z.len(), y.len(), w.len()]);
    let window = |[image, channel, i, j, k]: [usize; 5]| {
        let [z, y, w] = [&z[i], &y[j], &w[k]];
        let element = |[i, j, k]: [usize; 3]| {
            Some(x.values[flat(x.extents, [image, channel, z[i]?, y[j]?, w[k]?])])
        };
        let taps = [z, y, w].map(Vec::len);
        let elements = indices(taps).filter_map(element).collect();
        (elements, taps.iter().product())
    };
    all.map(window).collect()
}

fn largest(values: &[f64]) -> Bounded {
    Bounded::within(
        values.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        0.0,
    )
}

fn average(values: &[f64], count: usize) -> Bounded {
    Bounded::within(values.iter().sum::<f64>() / count as f64, 1.0)
}

#[test]
fn random_windows_are_right() {
    on_each_back_end(|device| {
        let mut random = Random::new(20);
        for rounds_up in [false, true].repeat(10) {
            let axes = [(); 3].map(|()| {
                loop {
                    let axis = Side {
                        extent: 1 + random.below(7),
                        size: 1 + random.below(3),
                        stride: 1 + random.below(4),
                        dilation: 1 + random.below(3),
                        before: random.below(4),
                        after: random.below(4),
                    };
                    if !axis.windows(rounds_up).is_empty() {
                        break axis;
                    }
                }
            });
            println!("{axes:?}, rounding up: {rounds_up}");
            let [d, h, w] = axes.map(|axis| axis.extent);
            let array = Array::exact([1, 2, d, h, w], random.bits());
            let x = array.tensor::<f32>(device, false)?;
            let size = axes.map(|axis| axis.size);
            let pools = [
                Pool::max(&x, size),
                Pool::average(&x, size),
                Pool::average(&x, size).exclude_padding(),
            ];
            let windows = windows(&array, axes, rounds_up);
            for (kind, pool) in pools.into_iter().enumerate() {
                let pool = pool
                    .stride(axes.map(|axis| axis.stride))
                    .dilation(axes.map(|axis| axis.dilation))
                    .uneven_padding(axes.map(|axis| axis.before), axes.map(|axis| axis.after));
                let pool = if rounds_up { pool.ceil_mode() } else { pool };
                let expected = windows.iter().map(|(values, padded)| match kind {
                    0 => largest(values),
                    1 => average(values, *padded),
                    _ => average(values, values.len()),
                });
                assert_each_within(&pool.run()?.to_vec()?, &Vec::from_iter(expected));
            }
        }
        Ok(())
    });
}

#[test]
fn ceil_mode_adds_no_window_that_starts_past_the_input() -> Result<()> {
    let x = Tensor::from_slice(&Device::cpu(), (1, 1, 3), &[1.0, 2.0, 4.0])?;
    let pool = Pool::max(&x, [2]).padding([1]).ceil_mode();
    assert_eq!(pool.run()?.to_vec()?, [1.0, 4.0]);
    let long = Pool::average(&x, [4]).ceil_mode();
    assert_eq!(long.run()?.to_vec()?, [7.0 / 3.0]);
    for wrong in [
        long.stride([1]),
        pool.dilation([0]),
        pool.dilation([usize::MAX]),
    ] {
        let result = wrong.run();
        assert!(matches!(
            result,
            Err(Error::InvalidArgument { op: "Pool", .. })
        ));
    }
    Ok(())
}

#[test]
fn global_pooling_drops_the_spatial_axes() {
    dims!(Batch, Channels = 3);
    roles!(Features);
    let array = Array::exact([2, 3, 1, 5, 7], 21);
    let maxima = Vec::from_iter(array.values.chunks(35).map(largest));
    let means = Vec::from_iter(array.values.chunks(35).map(|own| average(own, 35)));
    on_every_device(|device| {
        let x = array.tensor::<f32>(device, false)?;
        let x = x.reshape((Batch(2), Channels, 5, 7))?.with_role(Features);
        let found: Tensor<f32, (Batch, Channels), Features> =
            ops::global_average_pool(&x.transpose::<2, 3>(), ChannelsFirst)?;
        assert_each_within(&found.to_vec()?, &means);
        let x = array.tensor::<f16>(device, true)?;
        assert_each_within(&ops::global_max_pool(&x, ChannelsLast)?.to_vec()?, &maxima);

        let empty = Tensor::<f32, _>::zeros(device, (1, 1, 0))?;
        assert!(ops::global_average_pool(&empty, ChannelsFirst)?.to_vec()?[0].is_nan());
        assert!(ops::global_max_pool(&empty, ChannelsFirst).is_err());
        Ok(())
    });
}
