//! Max and average pooling.

use tensor_core::ops::{ChannelsLast, Pool};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Bounded, Random, assert_each_within, on_every_device};

use super::array::{assert_near, flat, indices};

dims!(Batch, Channels = 3);

/// The extents of `(Batch, Channels, Depth, Height, Width)`, and the window's size, stride and padding.
#[derive(Clone, Copy, Debug)]
struct Case([usize; 5], [[usize; 3]; 3]);

impl Case {
    /// Each window's elements, with `None` for padding.
    fn windows(self, data: &[f32]) -> Vec<Vec<Option<f64>>> {
        let Self(extents, [size, stride, padding]) = self;
        let mut places = extents;
        (0..3).for_each(|axis| {
            places[2 + axis] =
                (extents[2 + axis] + 2 * padding[axis] - size[axis]) / stride[axis] + 1
        });
        let element = |mut index: [usize; 5], tap: [usize; 3]| {
            for axis in 0..3 {
                let place = (index[2 + axis] * stride[axis] + tap[axis]).checked_sub(padding[axis]);
                index[2 + axis] = place.filter(|&place| place < extents[2 + axis])?;
            }
            Some(f64::from(data[flat(extents, index)]))
        };
        indices(places)
            .map(|index| indices(size).map(|tap| element(index, tap)).collect())
            .collect()
    }
}

fn largest(window: &[Option<f64>]) -> f64 {
    window
        .iter()
        .flatten()
        .copied()
        .fold(f64::NEG_INFINITY, f64::max)
}

/// Checks each average against its own window, whose total is divided by `count`.
#[track_caller]
fn assert_averages<F: Float>(
    found: &[F],
    windows: &[Vec<Option<f64>>],
    count: fn(&[Option<f64>]) -> usize,
    tolerance: f64,
) {
    let average = |window: &Vec<Option<f64>>| {
        Bounded::sum(window.iter().flatten().copied()).over(count(window) as f64)
    };
    let expected = Vec::from_iter(windows.iter().map(average));
    assert_each_within(found, &expected);
    assert_near(
        found,
        expected.iter().map(|average| average.value),
        tolerance,
    );
}

#[test]
fn volumes_pool_in_both_layouts() {
    on_every_device(|device| {
        let mut random = Random::new(11);
        for batch in [2, 1, 0, 1, 2, 1, 3, 1] {
            let size = [(); 3].map(|()| 1 + random.below(4));
            let (stride, padding) = (
                size.map(|_| 1 + random.below(3)),
                size.map(|size| random.below(size / 2 + 1)),
            );
            let [d, h, w] =
                [0, 1, 2].map(|axis| (size[axis] - 2 * padding[axis]).max(1) + random.below(5));
            let case = Case([batch, 3, d, h, w], [size, stride, padding]);
            println!("{case:?}");
            let data = random.floats(case.0.iter().product());
            let (x, windows) = (
                Tensor::from_slice(device, (batch, 3, d, h, w), &data)?,
                case.windows(&data),
            );

            let y = Pool::max(&x, size).stride(stride).padding(padding).run()?;
            assert_near(
                &y.to_vec()?,
                windows.iter().map(|window| largest(window)),
                0.0,
            );
            let y = Pool::average(&x, size)
                .stride(stride)
                .padding(padding)
                .run()?;
            assert_averages(&y.to_vec()?, &windows, <[_]>::len, 1e-6);
            let last = x.permute::<0, 2, 3, 4, 1>();
            let y = Pool::average_with_layout(&last, size, ChannelsLast)
                .stride(stride)
                .padding(padding)
                .exclude_padding()
                .run()?;
            let found = y.permute::<0, 4, 1, 2, 3>().to_vec()?;
            assert_averages(
                &found,
                &windows,
                |window| window.iter().flatten().count(),
                1e-6,
            );
        }
        Ok(())
    });
}

#[test]
fn signals_and_pictures_pool_and_keep_their_names() {
    let data = Vec::from_iter(
        Random::new(12)
            .floats(2 * 3 * 5 * 6)
            .into_iter()
            .map(|x| f16::from_f32(x).to_f32()),
    );
    let pictures = Case([2, 3, 1, 5, 6], [[1, 3, 2], [1, 2, 2], [0, 1, 0]]).windows(&data);
    let signals = Case([2, 3, 1, 1, 30], [[1, 1, 4], [1, 1, 4], [0; 3]]).windows(&data);
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (Batch(2), Channels, 5, 6), &data)?.cast::<f16>()?;
        let y: Tensor<f16, (Batch, Channels, usize, usize)> =
            Pool::max(&x, [3, 2]).stride([2, 2]).padding([1, 0]).run()?;
        assert_near(
            &y.to_vec()?,
            pictures.iter().map(|window| largest(window)),
            0.0,
        );
        let x = x
            .merge_axes(Axis::<2>, 30)?
            .transpose::<1, 2>()
            .contiguous()?;
        let y: Tensor<f16, (Batch, usize, Channels)> =
            Pool::average_with_layout(&x, [4], ChannelsLast).run()?;
        assert_averages(&y.transpose::<1, 2>().to_vec()?, &signals, |_| 4, 5e-4);
        Ok(())
    });
}

#[test]
fn a_maximum_passes_nan_on() {
    on_every_device(|device| {
        let x = Tensor::from_slice(
            device,
            (1, 1, 4),
            &[f32::NAN, 1.0, f32::NEG_INFINITY, f32::NEG_INFINITY],
        )?;
        assert_near(
            &Pool::max(&x, [2]).run()?.to_vec()?,
            [f64::NAN, f64::NEG_INFINITY],
            0.0,
        );
        Ok(())
    });
}

#[test]
fn windows_that_do_not_fit_are_errors() -> Result<()> {
    let x = Tensor::<f32, _>::zeros(&Device::cpu(), (1, 1, 4))?;
    for [size, stride, padding] in [
        [0, 1, 0],
        [2, 0, 0],
        [9, 1, 2],
        [5, 1, 0],
        [usize::MAX, 1, usize::MAX / 2],
    ] {
        let result = Pool::max(&x, [size])
            .stride([stride])
            .padding([padding])
            .run();
        assert!(
            matches!(result, Err(Error::InvalidArgument { op: "Pool", .. })),
            "{result:?}"
        );
    }
    assert_eq!(
        Pool::max(&x, [2]).stride([usize::MAX]).run()?.shape(),
        (1, 1, 1)
    );
    Ok(())
}
