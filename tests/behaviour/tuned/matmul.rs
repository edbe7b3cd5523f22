//! Matrix products, against f64.

use tensor_core::numbers::Real;
use tensor_core::ops::{Activation, Matmul, Query};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Bounded, EPSILON, on_each_back_end, on_every_device};

use super::{assert_bounded, has_every_tile, has_pipeline, is_native, random};

/// `a(m, k) * b(k, n)`, in row-major order.
pub fn product(
    (m, k, n): (usize, usize, usize),
    a: impl Fn(usize, usize) -> f64,
    b: impl Fn(usize, usize) -> f64,
) -> Vec<Bounded> {
    (0..m * n)
        .map(|at| Bounded::sum((0..k).map(|step| a(at / n, step) * b(step, at % n))))
        .collect()
}

/// Checks one shape with plain operands and with transposed ones, and gives the kernel's tile.
pub fn check<F: Real>(
    device: &Device,
    (m, k, n): (usize, usize, usize),
) -> Result<(&'static str, [usize; 3])> {
    let ((a, left), (b, right)) = (
        random::<F, _>(device, (m, k), 1)?,
        random::<F, _>(device, (k, n), 2)?,
    );
    assert_bounded(
        &ops::matmul(&a, &b)?,
        &product((m, k, n), |i, s| left[i * k + s], |s, j| right[s * n + j]),
    );
    let description = Matmul::new(&a, &b).describe()?;
    let (a, b) = (a.reshape((k, m))?, b.reshape((n, k))?);
    let result = ops::matmul(&a.view().transpose::<0, 1>(), &b.view().transpose::<0, 1>())?;
    assert_bounded(
        &result,
        &product((m, k, n), |i, s| left[s * m + i], |s, j| right[j * k + s]),
    );
    Ok((description.specialization, description.tile.unwrap()))
}

#[test]
fn small_and_skinny_products_are_right() {
    on_every_device(|device| {
        for shape in [
            (1, 1, 1),
            (1, 300, 36),
            (7, 261, 19),
            (16, 64, 32),
            (33, 17, 65),
            (40, 72, 48),
            (4, 0, 4),
            (0, 3, 5),
        ] {
            check::<f32>(device, shape)?;
        }
        Ok(())
    });
}

#[test]
fn large_tiles_are_right_at_ragged_edges() {
    on_each_back_end(|device| {
        let medium = check::<f32>(device, (705, 19, 707))?.1;
        let large = check::<f32>(device, (1668, 20, 1796))?.1;
        if !has_pipeline(device) && !is_native(device) {
            assert_eq!(medium[0], 64);
            assert_eq!(
                large[0] == 128,
                device.capabilities().max_shared_bytes >= 32 << 10
            );
        }
        Ok(())
    });
}

#[test]
fn halves_use_tensor_cores_where_there_are_any() {
    on_every_device(|device| {
        check::<f16>(device, (3, 70, 9))?;
        for shape in [(72, 104, 88), (65, 37, 67), (40, 200, 24)] {
            assert_eq!(
                check::<f16>(device, shape)?.0 == "tensor cores",
                device.capabilities().matrix_fragments && !is_native(device)
            );
        }
        Ok(())
    });
}

/// Only subgroups of 32 get these tiles.
#[test]
fn every_tile_of_fragments_is_right_at_ragged_edges() {
    let cases = [
        ((9, 520, 1032), [16, 32]),
        ((15, 259, 1027), [16, 32]),
        ((1416, 40, 1416), [128, 128]),
        ((1672, 40, 1800), [128, 256]),
    ];
    on_every_device(|device| {
        for (shape, tile) in cases
            .into_iter()
            .filter(|_| has_every_tile(device) && !has_pipeline(device))
        {
            assert_eq!(check::<f16>(device, shape)?.1[..2], tile);
        }
        Ok(())
    });
}

#[test]
fn products_of_random_shapes_are_right() {
    on_each_back_end(|device| {
        let mut random = tests::Random::new(6);
        for _ in 0..12 {
            let [m, k, n] = [(); 3].map(|()| 1 + random.below(90));
            check::<f32>(device, (m, k, n))?;
            check::<f16>(device, (m, k, n))?;
        }
        Ok(())
    });
}

#[test]
fn batches_multiply_pairwise_even_if_their_axes_do_not_merge() {
    on_every_device(|device| {
        let ((a, left), (b, right)) = (
            random::<f32, _>(device, (2, 5, 3, 4), 1)?,
            random(device, (2, 3, 4, 6), 2)?,
        );
        let pair = |batch: usize| {
            let row = |i: usize, s: usize| left[batch / 3 * 60 + i * 12 + batch % 3 * 4 + s];
            product((5, 4, 6), row, |s, j| right[batch * 24 + s * 6 + j])
        };
        assert_bounded(
            &ops::matmul(&a.view().transpose::<1, 2>(), &b)?,
            &(0..6).flat_map(pair).collect::<Vec<_>>(),
        );
        Ok(())
    });
}

/// The normal distribution function, by Simpson's rule.
fn normal_cdf(x: f64) -> f64 {
    let density =
        |step: f64| (-0.5 * (x * step / 200.0).powi(2)).exp() / std::f64::consts::TAU.sqrt();
    let panels = (0..200)
        .map(f64::from)
        .map(|step| density(step) + 4.0 * density(step + 0.5) + density(step + 1.0));
    0.5 + panels.sum::<f64>() * x / 1200.0
}

/// No activation is steeper than 1.13. Each is its input times a factor that is off by under 16 steps.
pub fn activated(input: Bounded, activation: fn(f64) -> f64) -> Bounded {
    let error = 1.13 * input.error + 16.0 * EPSILON * input.value.abs();
    Bounded {
        value: activation(input.value),
        error,
    }
}

fn check_fused<F: Float>(
    device: &Device,
    tokens: usize,
    activation: Activation,
    reference: fn(f64) -> f64,
) -> Result<()> {
    dims!(Batch, Tokens, In = 64, Out = 24);
    let ((x, inputs), (weight, weights)) = (
        random::<F, _>(device, (Batch(2), Tokens(tokens), In), 1)?,
        random(device, (Out, In), 2)?,
    );
    let ((bias, biases), (addend, addends)) = (
        random(device, (Out,), 3)?,
        random(device, (Batch(2), Tokens(tokens), Out), 4)?,
    );
    let weight = weight.with_role(Query);
    let result: Tensor<F, (Batch, Tokens, Out), Query> = Matmul::linear(&x, &weight)
        .bias(&bias)
        .add(&addend)
        .activation(activation)
        .run()?;
    let sums = product(
        (2 * tokens, 64, 24),
        |i, s| inputs[i * 64 + s],
        |s, j| weights[j * 64 + s],
    );
    assert_bounded(
        &result,
        &sums
            .iter()
            .enumerate()
            .map(|(at, sum)| activated(sum.plus(biases[at % 24]).plus(addends[at]), reference))
            .collect::<Vec<_>>(),
    );
    Ok(())
}

#[test]
fn a_projection_fuses_its_bias_addend_and_activation() {
    on_every_device(|device| {
        check_fused::<f32>(device, 3, Activation::Gelu, |x| x * normal_cdf(x))?;
        check_fused::<f32>(device, 21, Activation::Relu, |x| x.max(0.0))?;
        check_fused::<f16>(device, 21, Activation::Silu, |x| x / (1.0 + (-x).exp()))
    });
}

#[test]
fn extents_that_disagree_are_named() -> Result<()> {
    let device = Device::cpu();
    let (a, bias) = (
        Tensor::<f32, _>::zeros(&device, (2, 3))?,
        Tensor::zeros(&device, (5,))?,
    );
    assert!(matches!(
        ops::matmul(&a, &a),
        Err(Error::ExtentMismatch {
            dimension: "K",
            expected: 3,
            found: 2,
            ..
        })
    ));
    assert!(matches!(
        ops::linear(&a, &a, &bias),
        Err(Error::ExtentMismatch {
            argument: "bias",
            expected: 2,
            found: 5,
            ..
        })
    ));
    assert!(matches!(
        Matmul::linear(&a, &a).add(&a).run(),
        Err(Error::TensorMismatch { .. })
    ));
    Ok(())
}

#[test]
fn a_product_describes_itself() -> Result<()> {
    let a = Tensor::<f32, _>::zeros(&Device::cpu(), (40, 8))?;
    let expected = "matmul\n├─ a: f32, [1, 40, 8], row-major\n├─ b: f32, [1, 8, 40], column-major\n├─ tile: 32 x 32 x 16\n\
                    ├─ activation: Identity\n└─ specialisation: tiled";
    assert_eq!(Matmul::linear(&a, &a).describe()?.to_string(), expected);
    Ok(())
}
