//! The cases that arithmetic limits.

use tensor_core::Result;
use tensor_core::ops::{Attention, Conv, Key, Matmul, Query, Value};
use tensor_core::prelude::*;

use crate::data::input;
use crate::measure::{Outcome, measure};

/// The sizes are M, K and N.
pub fn matmul<F: Float>(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (m, k, n) = (sizes[0], sizes[1], sizes[2]);
    let ((a, left), (b, right)) = (
        input::<F, _>(device, (m, k), 1)?,
        input::<F, _>(device, (k, n), 2)?,
    );
    measure(
        device,
        || ops::matmul(&a, &b),
        |at| {
            (0..k)
                .map(|step| left.at(at / n * k + step) * right.at(step * n + at % n))
                .sum()
        },
    )
}

/// As `matmul`, with the right operand transposed.
pub fn linear<F: Float>(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (m, k, n) = (sizes[0], sizes[1], sizes[2]);
    let ((x, left), (weight, right)) = (
        input::<F, _>(device, (m, k), 1)?,
        input::<F, _>(device, (n, k), 2)?,
    );
    measure(
        device,
        || Matmul::linear(&x, &weight).run(),
        |at| {
            (0..k)
                .map(|step| left.at(at / n * k + step) * right.at(at % n * k + step))
                .sum()
        },
    )
}

/// The sizes are the batch, the heads, the positions and the head size.
pub fn attention<F: Float>(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let shape @ (_, positions, heads, head) = (sizes[0], sizes[2], sizes[1], sizes[3]);
    let ((q, qs), (k, ks), (v, vs)) = (
        input::<F, _>(device, shape, 1)?,
        input::<F, _>(device, shape, 2)?,
        input::<F, _>(device, shape, 3)?,
    );
    let (q, k, v) = (q.with_role(Query), k.with_role(Key), v.with_role(Value));
    let expected = |at: usize| {
        let (row, column) = (at / head, at % head);
        let keys = (0..positions)
            .map(|key| ((row / heads / positions * positions + key) * heads + row % heads) * head);
        let score = |key: usize| {
            (0..head)
                .map(|step| qs.at(row * head + step) * ks.at(key + step))
                .sum::<f64>()
        };
        let weighted = keys.map(|key| {
            (
                (score(key) / (head as f64).sqrt()).exp(),
                vs.at(key + column),
            )
        });
        let (sum, total) = weighted.fold((0.0, 0.0), |(sum, total), (weight, value)| {
            (sum + weight * value, total + weight)
        });
        sum / total
    };
    measure(device, || Attention::new(&q, &k, &v).run(), expected)
}

/// The sizes are the batch, the input channels, the side and the filters, which are 3 x 3.
pub fn conv2d(device: &Device, sizes: &[usize]) -> Result<Outcome> {
    let (batch, channels, side, filters) = (sizes[0], sizes[1], sizes[2], sizes[3]);
    let (images, pixels) = input::<f32, _>(device, (batch, channels, side, side), 1)?;
    let (filter, weights) = input::<f32, _>(device, (filters, channels, 3, 3), 2)?;
    let expected = |at: usize| {
        let (image, out, y, x) = (
            at / (side * side * filters),
            at / (side * side) % filters,
            at / side % side,
            at % side,
        );
        let term = |tap: usize| {
            let inside = |centre: usize, offset: usize| {
                (centre + offset)
                    .checked_sub(1)
                    .filter(|&place| place < side)
            };
            let place = ((image * channels + tap / 9) * side + inside(y, tap / 3 % 3)?) * side
                + inside(x, tap % 3)?;
            Some(pixels.at(place) * weights.at(out * channels * 9 + tap))
        };
        (0..channels * 9).filter_map(term).sum()
    };
    measure(
        device,
        || Conv::new(&images, &filter).padding([1, 1]).run(),
        expected,
    )
}
