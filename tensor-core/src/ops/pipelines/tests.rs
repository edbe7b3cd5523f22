//! The ops choose their block kernels only on a card. Here those run on the CPU device too, against
//! sums of small integers, which are exact.

use crate::element::Real;
use crate::error::Result;
use crate::ops::{Activation, Attention, ChannelsLast, Conv, Key, Matmul, Query, Value};
use crate::prelude::*;

thread_local! {
    /// Has the ops choose as they would for a Hopper card with one multiprocessor.
    pub static PRETENDS: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

fn device() -> Device {
    PRETENDS.set(true);
    Device::cpu()
}

/// From -2 to 2.
fn small(seed: usize, place: usize) -> f32 {
    ((place * place / 3 + seed * place) % 5) as f32 - 2.0
}

fn tensor<F: Real, S: Shape>(device: &Device, shape: S, seed: usize) -> Result<Tensor<F, S>> {
    let count: usize = shape.extents().iter().product();
    let values = Vec::from_iter((0..count).map(|place| F::from_f32(small(seed, place))));
    Tensor::from_slice(device, shape, &values)
}

/// The results, after making sure that `kernel` had a part in them.
fn run<F: Real, S: Shape>(
    device: &Device,
    kernel: &str,
    op: impl FnOnce() -> Result<Tensor<F, S>>,
) -> Result<Vec<f32>> {
    let (result, profile) = device.profile(op)?;
    assert!(
        profile.kernels.iter().any(|own| own.name == kernel),
        "{profile}"
    );
    Ok(result.to_vec()?.into_iter().map(F::to_f32).collect())
}

fn check_product<F: Real>((m, k, n): (usize, usize, usize)) -> Result<()> {
    let device = device();
    let (a, b) = (
        tensor::<F, _>(&device, (m, k), 1)?,
        tensor::<F, _>(&device, (k, n), 2)?,
    );
    let (bias, addend) = (
        tensor::<F, _>(&device, (n,), 3)?,
        tensor::<F, _>(&device, (m, n), 4)?,
    );
    let product = Matmul::new(&a, &b)
        .bias(&bias)
        .add(&addend)
        .activation(Activation::Relu);
    let expected = (0..m * n).map(|at| {
        let sum: f32 = (0..k)
            .map(|step| small(1, at / n * k + step) * small(2, step * n + at % n))
            .sum();
        F::from_f32((sum + small(3, at % n) + small(4, at)).max(0.0)).to_f32()
    });
    assert_eq!(
        run(&device, "block_matmul", || product.run())?,
        Vec::from_iter(expected)
    );
    Ok(())
}

#[test]
fn a_product_has_its_bias_addend_and_activation() -> Result<()> {
    check_product::<f32>((35, 67, 37))?;
    check_product::<crate::bf16>((19, 264, 40))
}

#[test]
fn a_convolution_is_right_with_its_channels_first_or_last() -> Result<()> {
    let device = device();
    let (ins, outs, len) = (72, 24, 9);
    let (input, filter) = (
        tensor::<f16, _>(&device, (1, ins, len), 1)?,
        tensor::<f16, _>(&device, (outs, ins, 3), 2)?,
    );
    let bias = tensor::<f16, _>(&device, (outs,), 3)?;
    let expected = |out: usize, pixel: usize| {
        let term = |step: usize| {
            let under = (2 * pixel + step % 3)
                .checked_sub(1)
                .filter(|&under| under < len)?;
            Some(small(1, step / 3 * len + under) * small(2, out * ins * 3 + step))
        };
        (0..3 * ins).filter_map(term).sum::<f32>() + small(3, out)
    };
    let first = Conv::new(&input, &filter)
        .stride([2])
        .padding([1])
        .bias(&bias);
    assert_eq!(
        run(&device, "conv_by_channel", || first.run())?,
        Vec::from_iter((0..outs * 5).map(|at| expected(at / 5, at % 5)))
    );
    let (input, filter) = (
        input.transpose::<1, 2>().contiguous()?,
        filter.transpose::<1, 2>().contiguous()?,
    );
    let last = Conv::with_layouts(&input, &filter, (ChannelsLast, ChannelsLast));
    assert_eq!(
        run(&device, "conv_by_pixel", || last
            .stride([2])
            .padding([1])
            .bias(&bias)
            .run())?,
        Vec::from_iter((0..outs * 5).map(|at| expected(at % outs, at / outs)))
    );
    Ok(())
}

#[test]
fn attention_keeps_hidden_values_out_even_if_they_are_not_finite() -> Result<()> {
    let device = device();
    let (queries, keys, head) = (6, 134, 16);
    let is_real = |key: usize| key % 4 != 1;
    // Equal scores make each result the mean of the values that its query sees.
    let value = |key: usize, column: usize| match (key, column) {
        _ if !is_real(key) => f32::NAN,
        (131, 3) => f32::INFINITY,
        _ => small(1, key * head + column),
    };
    let q = Tensor::<f16, _>::zeros(&device, (1, queries, 1, head))?.with_role(Query);
    let k = Tensor::from_fn(&device, (1, keys, 1, head), |(_, key, ..)| {
        f16::from_f32(value(key, 0))
    })?;
    let v = Tensor::from_fn(&device, k.shape(), |(_, key, _, column)| {
        f16::from_f32(value(key, column))
    })?;
    let mask = Tensor::from_fn(&device, (1, keys), |(_, key)| is_real(key))?;
    let (k, v) = (k.with_role(Key), v.with_role(Value));
    let attention = Attention::new(&q, &k, &v).padding(&mask).causal();
    for (at, found) in run(&device, "redo_spoilt", || attention.run())?
        .into_iter()
        .enumerate()
    {
        let seen = (0..=keys - queries + at / head).filter(|&key| is_real(key));
        let mean = seen.clone().map(|key| value(key, at % head)).sum::<f32>() / seen.count() as f32;
        assert!(
            found == mean || (found - mean).abs() <= mean.abs() / 1024.0,
            "at {at}: {found}, not {mean}"
        );
    }
    Ok(())
}

#[test]
fn long_rows_are_normalised_in_chunks() -> Result<()> {
    let (device, width) = (device(), 20_001);
    let (x, ones) = (
        tensor::<f32, _>(&device, (2, width), 1)?,
        Tensor::ones(&device, (width,))?,
    );
    let shares = run(&device, "softmax_chunks", || ops::softmax(&x, Axis::<1>))?;
    let standard = run(&device, "norm_chunks", || {
        ops::layer_norm(&x, &ones, &ones, 0.0)
    })?;
    for start in [0, width] {
        let row = Vec::from_iter((start..start + width).map(|at| f64::from(small(1, at))));
        let total: f64 = row.iter().map(|x| x.exp()).sum();
        let mean = row.iter().sum::<f64>() / width as f64;
        let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / width as f64;
        for (at, x) in (start..).zip(row) {
            assert!(
                (f64::from(shares[at]) * total / x.exp() - 1.0).abs() < 1e-5,
                "at {at}"
            );
            let expected = (x - mean) / variance.sqrt() + 1.0;
            assert!((f64::from(standard[at]) - expected).abs() < 1e-5, "at {at}");
        }
    }
    Ok(())
}
