//! Softmax and layer norm, against f64.

use tensor_core::Result;
use tensor_core::prelude::*;
use tests::{assert_close, on_every_device};

use super::{assert_matches, random};

fn softmax(row: &[f64]) -> Vec<f64> {
    let total: f64 = row.iter().map(|x| x.exp()).sum();
    row.iter().map(|x| x.exp() / total).collect()
}

fn check<F: Float>(device: &Device, (rows, width): (usize, usize)) -> Result<()> {
    let ((x, values), (gain, gains), (bias, biases)) = (
        random::<F, _>(device, (rows, width), 1)?,
        random(device, (width,), 2)?,
        random(device, (width,), 3)?,
    );
    let normalised = |row: &[f64]| {
        let mean = row.iter().sum::<f64>() / width as f64;
        let deviation =
            (row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / width as f64 + 1e-5).sqrt();
        (0..width)
            .map(|at| (row[at] - mean) / deviation * gains[at] + biases[at])
            .collect::<Vec<_>>()
    };
    assert_matches(
        &ops::softmax(&x, Axis::<-1>)?,
        &values
            .chunks(width.max(1))
            .flat_map(softmax)
            .collect::<Vec<_>>(),
    );
    assert_matches(
        &ops::layer_norm(&x, &gain, &bias, 1e-5)?,
        &values
            .chunks(width.max(1))
            .flat_map(normalised)
            .collect::<Vec<_>>(),
    );
    Ok(())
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
        assert_matches(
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
        assert_close(
            &shares,
            &long
                .iter()
                .map(|&x| if x > 0.0 { 0.5 } else { 0.0 })
                .collect::<Vec<_>>(),
            1e-6,
        );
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
fn layer_norm_loses_nothing_to_a_large_mean() {
    on_every_device(|device| {
        let row = |values: [f32; 4]| Tensor::from_slice(device, (4,), &values);
        let y = ops::layer_norm(
            &row([40000.0, 40001.0, 40002.0, 40003.0])?,
            &row([1.0; 4])?,
            &row([0.0; 4])?,
            0.0,
        )?;
        assert_matches(&y, &[-1.5, -0.5, 0.5, 1.5].map(|x| x / 1.25f64.sqrt()));
        Ok(())
    });
}
