//! Variance, `logsumexp`, `log_softmax` and cross-entropy.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Bounded, EPSILON, assert_each_within, on_each_back_end, on_every_device};

use super::array::{Array, Order, moments, refusal, vector};

/// Short rows, rows in pieces, columns, and one row that is cut into parts.
const CASES: [([usize; 4], Order); 4] = [
    ([1, 70, 1, 5], Order::RowMajor),
    ([3, 2, 7, 9], Order::RowMajor),
    ([2, 17, 5, 9], Order::ChannelsLast),
    ([1, 1, 3, 7001], Order::RowMajor),
];
const AXES: (Axis<0>, Axis<2>, Axis<3>) = (Axis, Axis, Axis);

fn check_variance(device: &Device, array: &Array<f32>, order: Order) -> Result<()> {
    let variance =
        |group: &Vec<f32>| Bounded::within(moments(group).1 / (group.len() - 1) as f64, 32.0);
    let expected = Vec::from_iter(array.groups(&[0, 2, 3]).iter().map(variance));
    let found = ops::var(&array.upload(device, order)?.view(), AXES, 1)?;
    assert_each_within(&found.to_vec()?, &expected);
    Ok(())
}

#[test]
fn a_variance_is_precise_whatever_the_mean() {
    on_each_back_end(|device| {
        for (extents, order) in CASES {
            for (mean, size) in [(0.0, 1.0), (-3e6, 1.0), (1e22, 1e16), (1.0, 0.0)] {
                check_variance(
                    device,
                    &Array::random(3, extents, |x| mean + size * x),
                    order,
                )?;
            }
            let mut array = Array::random(4, extents, |x| x);
            array.data[0] = 1e5;
            check_variance(device, &array, order)?;
        }
        Ok(())
    });
}

fn assert_exactly(found: &[f32], expected: &[f64]) {
    assert_each_within(
        found,
        &Vec::from_iter(expected.iter().map(|&x| Bounded::within(x, 0.0))),
    );
}

#[test]
fn a_variance_of_too_few_or_of_no_numbers_is_not_finite() {
    on_every_device(|device| {
        let data = [1.0, 3.0, 2.0, 2.0, f32::NAN, 1.0, 1.0, f32::INFINITY];
        let x = Tensor::from_slice(device, (4, 2), &data)?;
        let nan = f64::NAN;
        assert_exactly(
            &ops::var(&x, Axis::<1>, 0)?.to_vec()?,
            &[1.0, 0.0, nan, nan],
        );
        assert_exactly(
            &ops::var(&x, Axis::<1>, 3)?.to_vec()?,
            &[f64::INFINITY, nan, nan, nan],
        );
        let empty = Tensor::<f32, _>::zeros(device, (2, 0))?;
        assert_exactly(&ops::var(&empty, Axis::<1>, 0)?.to_vec()?, &[nan, nan]);
        assert!(ops::var(&empty, Axis::<0>, 0)?.to_vec()?.is_empty());
        Ok(())
    });
}

/// `logsumexp(values) - less`. The logarithm of the sum is off by the relative error of that sum,
/// whatever the size of the values.
fn log_of_sum(values: &[f32], less: f32) -> Bounded {
    let peak = f64::from(values.iter().copied().fold(f32::MIN, f32::max));
    let total: f64 = values.iter().map(|&x| (f64::from(x) - peak).exp()).sum();
    Bounded::within(peak - f64::from(less) + total.ln(), 4.0).widened(32.0 * EPSILON)
}

#[test]
fn logsumexp_takes_scores_of_any_size() {
    on_each_back_end(|device| {
        for (extents, order) in CASES {
            for (centre, size) in [(0.0, 3.0), (-500.0, 1.0), (0.0, 1e30)] {
                let array = Array::random(5, extents, |x| centre + size * x);
                let expected = Vec::from_iter(
                    array
                        .groups(&[0, 2, 3])
                        .iter()
                        .map(|group| log_of_sum(group, 0.0)),
                );
                let found = ops::logsumexp(&array.upload(device, order)?.view(), AXES)?;
                assert_each_within(&found.to_vec()?, &expected);
            }
        }
        let (high, low) = (f32::INFINITY, f32::NEG_INFINITY);
        let x = Tensor::from_slice(
            device,
            (4, 2),
            &[low, low, low, 2.0, high, high, f32::NAN, high],
        )?;
        assert_exactly(
            &ops::logsumexp(&x, Axis::<1>)?.to_vec()?,
            &[low.into(), 2.0, high.into(), f64::NAN],
        );
        assert_eq!(
            ops::logsumexp(&vector::<f32>(device, &[])?, ..)?.to_scalar()?,
            low
        );
        Ok(())
    });
}

#[test]
fn log_softmax_keeps_its_precision_beside_a_large_peak() {
    on_each_back_end(|device| {
        for (rows, width) in [(9, 5), (2, 16_500), (3, 0)] {
            let mut array = Array::random(6, [1, 1, rows, width], |x| 1e6 + 100.0 * x);
            array
                .data
                .iter_mut()
                .step_by(7)
                .for_each(|x| *x = f32::NEG_INFINITY);
            let mut expected = Vec::new();
            for row in array.data.chunks(width.max(1)) {
                let peak = row.iter().copied().fold(f32::MIN, f32::max);
                let of_peak = log_of_sum(row, peak);
                let lowered = |&x: &f32| Bounded::within(f64::from(x - peak) - of_peak.value, 1.0);
                expected.extend(row.iter().map(|x| lowered(x).widened(of_peak.error)));
            }
            let x = Tensor::from_slice(device, (rows, width), &array.data)?;
            assert_each_within(&ops::log_softmax(&x, Axis::<1>)?.to_vec()?, &expected);
            if width == 5 {
                let y = ops::log_softmax(&x.transpose::<0, 1>(), Axis::<0>)?;
                assert_each_within(&y.transpose::<0, 1>().to_vec()?, &expected);
            }
        }
        Ok(())
    });
}

#[test]
fn cross_entropy_scores_each_row_by_its_target() {
    on_each_back_end(|device| {
        for (extents, order) in [
            ([2, 3, 4, 10], Order::RowMajor),
            ([2, 3, 4, 10], Order::ChannelsLast),
        ] {
            let array = Array::random(7, extents, |x| 1e5 + 9.0 * x);
            let class = |row: usize| row * 7 % 10;
            let targets = Tensor::from_fn(device, (4, 3, 2), |(k, j, i)| {
                class((i * 3 + j) * 4 + k) as i32
            })?;
            let rows = array.data.chunks(10).enumerate();
            let expected =
                Vec::from_iter(rows.map(|(place, row)| log_of_sum(row, row[class(place)])));
            let found = ops::cross_entropy(
                &array.upload(device, order)?.view(),
                &targets.transpose::<0, 2>(),
            )?;
            assert_each_within(&found.to_vec()?, &expected);
        }
        let none = Tensor::<f32, _>::zeros(device, (0, 3))?;
        assert!(ops::cross_entropy(&none, &vector::<u32>(device, &[])?)?.is_empty());
        assert!(refusal(ops::cross_entropy(&none, &vector(device, &[0u32])?)).contains("targets"));
        Ok(())
    });
}

#[test]
fn a_target_out_of_range_names_the_op_and_its_caller() {
    on_each_back_end(|device| {
        for (classes, target) in [(3, 3), (3, -100), (0, 0)] {
            let logits = Tensor::<f32, _>::zeros(device, (1, classes))?;
            let targets = vector(device, &[target])?;
            let (losses, line) = (logits.cross_entropy(&targets), line!());
            match losses.and_then(|losses| losses.to_vec()) {
                Err(Error::OutOfRange {
                    kernel,
                    location,
                    given,
                    ..
                }) => {
                    assert_eq!((kernel, given), ("cross_entropy", target.into()));
                    assert_eq!((location.file, location.line), (file!(), line));
                }
                other => panic!("{other:?}"),
            }
        }
        Ok(())
    });
}
