//! Softmax and layer norm, against f64.

use tensor_core::Result;
use tensor_core::prelude::*;
use tests::{
    Bounded, EPSILON, Random, assert_close, assert_each_within, on_each_back_end, on_every_device,
};

use super::{assert_bounded, random, widened};

/// A row for each kernel, and some that come in chunks.
const WIDTHS: [usize; 13] = [
    1, 8, 29, 128, 512, 768, 2048, 4096, 5000, 16_384, 16_385, 20_001, 40_960,
];

/// The most additions that a term passes through: 18 in its invocation, 255 in a team without
/// subgroups, and one for each chunk of 4,096.
fn depth(width: usize) -> f64 {
    (width.min(18 + 255) + width.div_ceil(4096)) as f64
}

pub fn softmax(row: &[f64]) -> Vec<Bounded> {
    let highest = row.iter().copied().fold(f64::MIN, f64::max);
    let weights = Vec::from_iter(row.iter().map(|x| (x - highest).exp()));
    // A subtraction, and `exp` for the element and for its chunk.
    let steps = |weight: f64| 6.0 - 3.0 * weight.max(f64::MIN_POSITIVE).ln();
    let total: f64 = weights.iter().sum();
    let total_steps = weights
        .iter()
        .map(|&weight| weight * steps(weight))
        .sum::<f64>()
        / total
        + depth(row.len());
    weights
        .iter()
        .map(|&weight| Bounded::within(weight / total, steps(weight) + total_steps + 4.0))
        .collect()
}

/// The errors of the mean and of the deviation are relative to the deviation, whatever the mean is.
pub fn layer_norm(row: &[f64], gains: &[f64], biases: &[f64], epsilon: f64) -> Vec<Bounded> {
    let width = row.len() as f64;
    let mean = row.iter().sum::<f64>() / width;
    let deviation = (row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / width + epsilon).sqrt();
    let steps = depth(row.len()) + 8.0;
    let element = |at: usize| {
        Bounded::within((row[at] - mean) / deviation * gains[at], steps)
            .widened(steps * EPSILON * gains[at].abs())
            .plus(biases[at])
    };
    (0..row.len()).map(element).collect()
}

fn check<F: Float>(device: &Device, (rows, width): (usize, usize)) -> Result<()> {
    let (x, values) = random::<F, _>(device, (rows, width), 1)?;
    let (gain, gains) = random(device, (width,), 2)?;
    let (bias, biases) = random(device, (width,), 3)?;
    let rows = || values.chunks(width.max(1));
    assert_bounded(
        &ops::softmax(&x, Axis::<-1>)?,
        &Vec::from_iter(rows().flat_map(softmax)),
    );
    assert_bounded(
        &ops::layer_norm(&x, &gain, &bias, 1e-5)?,
        &Vec::from_iter(rows().flat_map(|row| layer_norm(row, &gains, &biases, 1e-5))),
    );
    Ok(())
}

/// Layer norm with a gain of 1 and no bias.
fn standardised<F: Float>(
    device: &Device,
    width: usize,
    values: &[F],
    epsilon: f32,
) -> Result<Tensor<F, (usize, usize)>> {
    let x = Tensor::from_slice(device, (values.len() / width, width), values)?;
    let gain = Tensor::<F, _>::ones(device, (width,))?;
    ops::layer_norm(
        &x,
        &gain,
        &Tensor::<F, _>::zeros(device, (width,))?,
        epsilon,
    )
}

#[test]
fn rows_of_any_length_are_right() {
    let shapes = [
        (3, 1),
        (130, 8),
        (70, 29),
        (17, 100),
        (9, 384),
        (5, 1001),
        (3, 2048),
        (2, 4093),
        (1, 5000),
        (1, 9000),
        (2, 20_001),
        (0, 8),
        (3, 0),
    ];
    on_every_device(|device| {
        shapes
            .into_iter()
            .try_for_each(|shape| check::<f32>(device, shape))?;
        [(5, 7), (3, 384)]
            .into_iter()
            .try_for_each(|shape| check::<f16>(device, shape))
    });
}

#[test]
fn softmax_takes_any_axis() {
    on_every_device(|device| {
        let (x, values) = random::<f32, _>(device, (2, 5, 3), 1)?;
        let column = |at: usize| {
            softmax(
                &(0..5)
                    .map(|row| values[at / 15 * 15 + row * 3 + at % 3])
                    .collect::<Vec<_>>(),
            )[at / 3 % 5]
        };
        assert_bounded(
            &ops::softmax(&x, Axis::<1>)?,
            &(0..30).map(column).collect::<Vec<_>>(),
        );
        Ok(())
    });
}

#[test]
fn softmax_survives_extremes() {
    let mut long = vec![f32::NEG_INFINITY; 20_001];
    (long[19_000], long[20_000]) = (1e30, 1e30);
    on_every_device(|device| {
        let shares = ops::softmax(
            &Tensor::from_slice(device, (long.len(),), &long)?,
            Axis::<0>,
        )?
        .to_vec()?;
        let halves = Vec::from_iter(long.iter().map(|&x| if x > 0.0 { 0.5 } else { 0.0 }));
        assert_close(&shares, &halves, 1e-6);
        assert_each_within(&shares, &softmax(&widened(&long)));
        let hopeless = Tensor::from_slice(
            device,
            (2, 2),
            &[f32::NEG_INFINITY, f32::NEG_INFINITY, 1.0, f32::NAN],
        )?;
        assert!(
            ops::softmax(&hopeless, Axis::<1>)?
                .to_vec()?
                .iter()
                .all(|share| share.is_nan())
        );
        Ok(())
    });
}

#[test]
fn softmax_takes_scores_of_any_size() {
    on_every_device(|device| {
        for width in [8, 1000, 20_001] {
            let close = |centre: f32| (0..width).map(move |at| centre + (at % 7) as f32);
            let apart = |levels: [f32; 3]| (0..width).map(move |at| levels[at * 3 / width]);
            let values = Vec::from_iter(
                close(1.6e7)
                    .chain(close(-1.6e7))
                    .chain(apart([f32::MIN, 3e38, f32::MAX]))
                    .chain(apart([f32::MIN; 3])),
            );
            let x = Tensor::from_slice(device, (4, width), &values)?;
            let expected = Vec::from_iter(widened(&values).chunks(width).flat_map(softmax));
            assert_bounded(&ops::softmax(&x, Axis::<1>)?, &expected);
        }
        Ok(())
    });
}

#[test]
fn layer_norm_of_a_constant_row_is_zero() {
    fn check<F: Float>(device: &Device, width: usize, levels: &[f32]) -> Result<()> {
        let rows = levels
            .iter()
            .flat_map(|&level| vec![F::from_f32(level); width]);
        let y = standardised(device, width, &Vec::from_iter(rows), 1e-5)?.to_vec()?;
        let wrong = y.iter().find(|y| y.to_f32() != 0.0);
        assert_eq!(wrong, None, "in {} rows of {width}", F::TYPE);
        Ok(())
    }
    on_each_back_end(|device| {
        WIDTHS.into_iter().try_for_each(|width| {
            check::<f32>(device, width, &[1234.567, 40000.3, -3e38])?;
            check::<f16>(device, width, &[-1234.567, 60001.0])
        })
    });
}

#[test]
fn layer_norm_loses_nothing_to_a_large_mean() {
    let check = |device: &Device, row: &[f32]| {
        let width = row.len();
        let expected = layer_norm(&widened(row), &vec![1.0; width], &vec![0.0; width], 0.0);
        assert_bounded(&standardised(device, width, row, 0.0)?, &expected);
        Ok(())
    };
    on_each_back_end(|device| {
        check(device, &[40000.0, 40001.0, 40002.0, 40003.0])?;
        for &width in &WIDTHS[1..] {
            // The spread is a few units in the last place of the mean.
            let mut row = Random::new(4).floats(width);
            check(
                device,
                &Vec::from_iter(row.iter().map(|x| 40000.3 + x / 50.0)),
            )?;
            // Nor may one element that lies far out cost the others their precision.
            row[0] = 1e4;
            check(device, &row)?;
        }
        Ok(())
    });
}
