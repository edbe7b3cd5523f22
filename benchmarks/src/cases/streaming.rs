//! The cases that memory bandwidth, or the cost of a launch, limits.

use tensor_core::Result;
use tensor_core::prelude::*;

use crate::data::input;
use crate::measure::{Outcome, measure};

pub fn add(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let ((a, left), (b, right)) = (
        input::<f32, _>(device, (sizes[0],), 1)?,
        input::<f32, _>(device, (sizes[0],), 2)?,
    );
    measure(device, || ops::add(&a, &b), |at| left.at(at) + right.at(at))
}

/// The places of the row that holds `at`.
fn row(at: usize, width: usize) -> std::ops::Range<usize> {
    at / width * width..(at / width + 1) * width
}

pub fn softmax(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (x, values) = input::<f32, _>(device, (sizes[0], sizes[1]), 1)?;
    let total = memoised(|first| {
        row(first, sizes[1])
            .map(|at| values.at(at).exp())
            .sum::<f64>()
    });
    measure(
        device,
        || ops::softmax(&x, Axis::<-1>),
        |at| values.at(at).exp() / total(row(at, sizes[1]).start),
    )
}

pub fn layer_norm(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let ((x, values), width) = (input::<f32, _>(device, (sizes[0], sizes[1]), 1)?, sizes[1]);
    let ((gain, gains), (bias, biases)) = (
        input::<f32, _>(device, (width,), 2)?,
        input::<f32, _>(device, (width,), 3)?,
    );
    let mean =
        memoised(|first| row(first, width).map(|at| values.at(at)).sum::<f64>() / width as f64);
    let variance = memoised(|first| {
        let mean = mean(first);
        row(first, width)
            .map(|at| (values.at(at) - mean).powi(2))
            .sum::<f64>()
            / width as f64
    });
    let expected = |at| {
        let first = row(at, width).start;
        (values.at(at) - mean(first)) / (variance(first) + 1e-5).sqrt() * gains.at(at % width)
            + biases.at(at % width)
    };
    measure(device, || ops::layer_norm(&x, &gain, &bias, 1e-5), expected)
}

pub fn sum_rows(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (x, values) = input::<f32, _>(device, (sizes[0], sizes[1]), 1)?;
    measure(
        device,
        || ops::sum(&x, Axis::<-1>),
        memoised(|number| {
            row(number * sizes[1], sizes[1])
                .map(|at| values.at(at))
                .sum()
        }),
    )
}

pub fn roll(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (rows, width) = (sizes[0], sizes[1]);
    let (x, values) = input::<f32, _>(device, (rows, width), 1)?;
    let back =
        |place: usize, shift: usize, extent: usize| (place + extent - shift % extent) % extent;
    measure(
        device,
        || ops::roll(&x, [3, 5], (Axis::<0>, Axis::<1>)),
        |at| values.at(back(at / width, 3, rows) * width + back(at % width, 5, width)),
    )
}

/// Saves working out a long row once for each of its samples.
fn memoised(function: impl Fn(usize) -> f64) -> impl Fn(usize) -> f64 {
    let known = std::cell::RefCell::new(std::collections::HashMap::new());
    move |key| {
        *known
            .borrow_mut()
            .entry(key)
            .or_insert_with(|| function(key))
    }
}
