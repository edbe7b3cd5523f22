//! Projections with the steps around them, for weights of each kind, against f64.

use tensor_core::Result;
use tensor_core::numbers::Real;
use tensor_core::ops::{Activation, Projection, Weights};
use tensor_core::prelude::*;
use tensor_core::quantized::{Format, Q4_0, Q4_K, Q6_K, Q8_0, Quantized};
use tests::{Random, assert_close, on_each_back_end, on_every_device};

use super::{random, tolerance, widened};
use crate::boundary::block_formats::{decode, random_blocks};

/// Weights on the device, and their values.
type Known<W> = (W, Vec<f64>);

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// With every step at once. `x` is a slice, so its rows are not aligned.
fn check<F: Real, W: Weights<Shape = (usize, usize)>>(
    device: &Device,
    (rows, ins, outs): (usize, usize, usize),
    [(up, ups), (gate, gates)]: [Known<W>; 2],
    tolerance: f64,
) -> Result<()> {
    let (x, inputs) = random::<F, _>(device, (rows, ins + 1), 1)?;
    let (gain, gains) = random::<F, _>(device, (ins,), 2)?;
    let (addend, addends) = random::<F, _>(device, (rows, outs), 3)?;
    let expected = addends.iter().enumerate().map(|(at, addend)| {
        let row = &inputs[at / outs * (ins + 1) + 1..][..ins];
        let size = (dot(row, row) / ins as f64 + 0.25).sqrt();
        let normal = Vec::from_iter(row.iter().zip(&gains).map(|(x, gain)| x / size * gain));
        let [up, gate] = [&ups, &gates].map(|weights| dot(&normal, &weights[at % outs * ins..]));
        up * gate / (1.0 + (-gate).exp()) + addend
    });
    let x = x.slice::<1>(1..)?;
    let layer = Projection::new(&x, &up).rms_norm(&gain, 0.25);
    let found = layer.gated(Activation::Silu, &gate).add(&addend).run()?;
    assert_close(
        &widened(&found.to_vec()?),
        &Vec::from_iter(expected),
        tolerance,
    );
    Ok(())
}

fn check_floats<F: Real, W: Real>(
    device: &Device,
    sizes @ (_, ins, outs): (usize, usize, usize),
) -> Result<()> {
    let weights = [4, 5].map(|seed| random::<W, _>(device, (outs, ins), seed).unwrap());
    check::<F, _>(device, sizes, weights, tolerance::<F>())
}

fn check_blocks<Q: Format>(
    device: &Device,
    sizes @ (_, ins, outs): (usize, usize, usize),
) -> Result<()> {
    let weights = [4, 5].map(|seed| {
        let blocks = random_blocks::<Q>(&mut Random::new(seed), outs * ins);
        let matrix = Quantized::<Q, _>::from_blocks(device, (outs, ins), &blocks).unwrap();
        (matrix, widened(&decode::<Q>(&blocks)))
    });
    // `Run::dot` rounds as if the weights were 256 steps larger, and a result has two such sums.
    check::<f32, _>(
        device,
        sizes,
        weights,
        2.0 * 256.0 * f64::from(f32::EPSILON),
    )
}

#[test]
fn the_steps_around_a_product_are_right_for_one_row_a_few_or_many() {
    on_every_device(|device| check_floats::<f32, bf16>(device, (1, 4301, 7)));
    on_each_back_end(|device| {
        check_floats::<f16, f16>(device, (6, 72, 10))?;
        check_floats::<f32, f32>(device, (9, 5, 3))
    });
}

#[test]
fn so_are_they_with_quantised_weights() {
    on_every_device(|device| check_blocks::<Q4_0>(device, (1, 8256, 7)));
    on_each_back_end(|device| {
        check_blocks::<Q8_0>(device, (3, 96, 5))?;
        check_blocks::<Q6_K>(device, (1, 512, 5))?;
        check_blocks::<Q4_K>(device, (33, 256, 5))
    });
}

#[test]
fn operands_that_disagree_are_named() -> Result<()> {
    let zeros = |rows, columns| Tensor::<f32, _>::zeros(&Device::cpu(), (rows, columns));
    let (x, weights, other) = (zeros(1, 4)?, zeros(3, 4)?, zeros(2, 5)?);
    let (gate, gain) = (zeros(2, 4)?, other.at::<0>(0)?);
    let layer = || Projection::new(&x, &weights);
    for (layer, name) in [
        (layer().rms_norm(&gain, 0.0), "gain"),
        (layer().gated(Activation::Relu, &gate), "gate"),
        (layer().add(&other), "addend"),
    ] {
        let message = layer.run().unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
    }
    Ok(())
}
