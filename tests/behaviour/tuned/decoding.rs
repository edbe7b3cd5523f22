//! The ops of a language model, against f64.

use tensor_core::numbers::Real;
use tensor_core::ops::{Activation, Pairing};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Bounded, EPSILON, on_every_device};

use super::matmul::activated;
use super::{assert_bounded, random};

fn check_rms<F: Real>(device: &Device, rows: usize, width: usize) -> Result<()> {
    let (x, values) = random::<F, _>(device, (rows, width), 1)?;
    let (gain, gains) = random::<F, _>(device, (width,), 2)?;
    let row = |row: &[f64]| {
        let squares = row.iter().map(|x| x * x).sum::<f64>();
        let scale = (squares / width as f64 + 0.25).sqrt().recip();
        // No invocation adds more than a hundred of the squares, and the root halves their error.
        Vec::from_iter(
            row.iter()
                .zip(&gains)
                .map(|(x, gain)| Bounded::within(x * scale * gain, 64.0)),
        )
    };
    assert_bounded(
        &ops::rms_norm(&x, &gain, 0.25)?,
        &Vec::from_iter(values.chunks(width).flat_map(row)),
    );
    Ok(())
}

#[test]
fn rms_norm_is_right_for_short_and_long_rows() {
    on_every_device(|device| {
        check_rms::<f32>(device, 37, 5)?;
        check_rms::<bf16>(device, 3, 576)?;
        check_rms::<f32>(device, 2, 20_001)?;
        let none = Tensor::<f32, _>::zeros(device, (1 << 30, 0))?;
        assert!(ops::rms_norm(&none, &none.at::<0>(0)?, 0.0)?.is_empty());
        Ok(())
    });
}

#[test]
fn a_gate_may_be_a_slice_of_the_projection_that_it_opens() {
    on_every_device(|device| {
        for (rows, half) in [(35, 9), (1, 2500)] {
            let (both, values) = random::<f32, _>(device, (rows, 2 * half), 1)?;
            let (gate, x) = (both.slice::<1>(..half)?, both.slice::<1>(half..)?);
            let expected = (0..rows * half).map(|at| {
                let place = at / half * 2 * half + at % half;
                let opening = activated(Bounded::within(values[place], 0.0), |x| {
                    x / (1.0 + (-x).exp())
                });
                Bounded::within(opening.value * values[place + half], 1.0).widened(opening.error)
            });
            assert_bounded(
                &ops::gated(Activation::Silu, &gate, &x)?,
                &Vec::from_iter(expected),
            );
        }
        Ok(())
    });
}

#[test]
fn both_pairings_turn_their_pairs_and_leave_the_rest() {
    let (shape @ (_, tokens, heads, head), frequencies) = ((2, 3, 2, 7), [1.0, 0.25, 0.125]);
    let position = |(batch, token): (usize, usize)| (4000 * batch + token) as u32;
    on_every_device(|device| {
        let (x, values) = random::<f32, _>(device, shape, 1)?;
        let positions = Tensor::from_fn(device, (2, tokens), position)?;
        let table = Tensor::from_slice(device, (3,), &frequencies)?;
        for (pairing, pairs) in [
            (Pairing::Halves, [(0, 3), (1, 4), (2, 5)]),
            (Pairing::Neighbours, [(0, 1), (2, 3), (4, 5)]),
        ] {
            let mut expected = values.clone();
            for (number, row) in expected.chunks_mut(head).enumerate() {
                let at = position((number / heads / tokens, number / heads % tokens));
                for ((first, second), frequency) in pairs.into_iter().zip(frequencies) {
                    let length = row[first].hypot(row[second]);
                    let angle =
                        row[second].atan2(row[first]) + f64::from(at) * f64::from(frequency);
                    (row[first], row[second]) = (length * angle.cos(), length * angle.sin());
                }
            }
            let bounded = expected.iter().map(|&value| Bounded {
                value,
                error: 8.0 * EPSILON,
            });
            assert_bounded(
                &ops::rotary(&x, &positions, &table, pairing)?,
                &Vec::from_iter(bounded),
            );
        }
        let error =
            ops::rotary(&x.slice::<3>(..5)?, &positions, &table, Pairing::Halves).unwrap_err();
        assert!(
            error
                .to_string()
                .contains("3 frequencies, but a head of 5 has only 2 pairs"),
            "{error}"
        );
        Ok(())
    });
}

fn check_projection<F: Real, W: Real>(
    device: &Device,
    (rows, ins, outs): (usize, usize, usize),
) -> Result<()> {
    let (x, inputs) = random::<F, _>(device, (rows, ins), 1)?;
    let (weight, weights) = random::<W, _>(device, (outs, ins), 2)?;
    let cast = |weight: f64| f64::from(F::from_f32(weight as f32).to_f32());
    let expected = (0..rows * outs).map(|at| {
        let term = |step| inputs[at / outs * ins + step] * cast(weights[at % outs * ins + step]);
        Bounded::sum((0..ins).map(term))
    });
    assert_bounded(&ops::project(&x, &weight)?, &Vec::from_iter(expected));
    Ok(())
}

#[test]
fn weights_of_another_type_project_few_rows_or_many() {
    on_every_device(|device| {
        check_projection::<f32, bf16>(device, (1, 1112, 21))?;
        check_projection::<f16, f32>(device, (3, 33, 9))?;
        check_projection::<f32, bf16>(device, (70, 40, 72))?;
        check_projection::<f32, f32>(device, (2, 5, 3))?;
        let weight = Tensor::<bf16, _>::zeros(device, (3, 4))?;
        let error = ops::project(&Tensor::<f32, _>::zeros(device, (5,))?, &weight).unwrap_err();
        assert!(
            matches!(
                error,
                Error::ExtentMismatch {
                    expected: 5,
                    found: 4,
                    ..
                }
            ),
            "{error}"
        );
        Ok(())
    });
}
